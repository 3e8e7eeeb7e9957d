#include "compiler/semantics/environment.hpp"

#include "compiler/items/glob.hpp"
#include "compiler/policy/credentials.hpp"
#include "grammar/support/text.hpp"

namespace dshc {

Text with_values(const Text& text, const BoundPolicy& bound) {
  Text result;
  for (const TextPart& part : text) {
    if (!part.is_parameter || bound.values().contains(part.text)) {
      result.push_back({part.is_parameter ? bound.values().at(part.text) : part.text});
      continue;
    }
    if (bound.layout() == Layout::kAtLaunch) {
      result.push_back(part);
      continue;
    }
    const auto& fallback = bound.policy().parameters.at(part.text).default_text;
    const Text inner = part.text == "GIT_DIR" ? with_values({{"WORKSPACE", true}, {"/.git"}}, bound)
                       : fallback             ? with_values(*fallback, bound)
                                              : Text{part};
    result.insert(result.end(), inner.begin(), inner.end());
  }
  return result;
}

bool may_carry_credential(const EffectivePolicy& effective, const Setenv& setenv) {
  const Set exposed = effective.exposed(Domain::kVariable);
  const auto is_exposed_parameter = [&](const TextPart& part) {
    return part.is_parameter && exposed.contains(name_subject(part.text));
  };
  return exposed.contains(name_subject(setenv.variable)) ||
         std::ranges::any_of(setenv.value, is_exposed_parameter);
}

Environment filtered_environment(const EffectivePolicy& effective, const Environment& caller) {
  const Policy& policy = effective.policy();
  const Set exposed = effective.exposed(Domain::kVariable);
  const auto withheld = [&](const std::string& name, const std::string& value) {
    return !exposed.contains(name_subject(name)) && !find_credentials(policy, value).empty();
  };
  Environment result;
  for (const auto& [name, value] : caller) {
    if (!name.empty() && effective.allowed(Axis::kEnv).contains(name_subject(name)) && !withheld(name, value))
      result.emplace(name, value);
  }
  for (const Setenv& setenv : policy.setenvs) {
    if (!effective.in_scope(setenv.scope)) continue;
    std::string& value = result[setenv.variable] = "";
    for (const TextPart& part : with_values(setenv.value, effective.bound())) {
      if (part.is_parameter) throw_missing_parameter(part.text, setenv.span.place());
      value += part.text;
    }
    if (!may_carry_credential(effective, setenv) && !find_credentials(policy, value).empty()) {
      throw Failure(
          sformat("{} would set `{}` to what looks like a credential", setenv.span.place(), setenv.variable),
          sformat("if the program needs it: expose env \"{}\" because \"...\"", setenv.variable));
    }
  }
  return result;
}

}  // namespace dshc
