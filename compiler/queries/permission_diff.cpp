#include "compiler/queries/permission_diff.hpp"

#include "compiler/permissions/permissions.hpp"
#include "grammar/support/text.hpp"

namespace dshc {

std::vector<Change> permission_changes(const Policy& wider, const Policy& narrower, Systems systems,
                                       bool& truncated) {
  constexpr std::size_t kMostListed = 50;
  using permissions::CallRule, permissions::CallRules;
  if (!wider.imported || !narrower.imported || wider.imported->tool != narrower.imported->tool ||
      !wider.imported->permissions || !narrower.imported->permissions)
    return {};
  const permissions::Permissions& loose = *wider.imported->permissions;
  const permissions::Permissions& strict = *narrower.imported->permissions;

  std::vector<Change> changes;
  std::set<std::string> witnesses;
  const auto compare = [&](const char* axis, const std::string& mode, const CallRules& before,
                           const CallRules& after) {
    const auto spans = [](const CallRule* rule) {
      return rule != nullptr && rule->span.source != nullptr ? std::vector{rule->span} : std::vector<Span>{};
    };
    const auto found = permissions::loosenings(before, after, kMostListed);
    truncated |= found.size() == kMostListed;
    for (const permissions::Loosening& each : found) {
      const bool has_test =
          (each.after != nullptr && each.after->test) || (each.before != nullptr && each.before->test);
      const CallRule* named = each.after != nullptr && each.after->test ? each.after : each.before;
      const std::string witness =
          has_test ? "what matches " + named->name
                   : abbreviated(replaced(each.call, std::string{permissions::kArgument}, ": "));
      if (!witnesses.insert(axis + witness + each.call).second) continue;
      for (const Os os : kSystems) {
        if ((systems & wider.systems & only(os)).any())
          changes.push_back(
              {axis, mode.empty() ? "default" : mode, os, witness, spans(each.after), spans(each.before)});
      }
    }
  };
  const auto rules_of = [](const permissions::Permissions& settings,
                           const std::string& name) -> const CallRules& {
    return settings.calls.at(settings.calls.contains(name) ? name : "");
  };
  std::set<std::string> names;
  for (const auto* side : {&loose, &strict}) {
    for (const auto& each : side->calls) names.insert(each.first);
  }
  for (const std::string& name : names) compare("tool", name, rules_of(strict, name), rules_of(loose, name));
  compare("escape", "", strict.escapes, loose.escapes);
  return changes;
}

}  // namespace dshc
