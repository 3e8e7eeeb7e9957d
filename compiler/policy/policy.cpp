#include "compiler/policy/policy.hpp"

#include <algorithm>

#include "grammar/support/unicode.hpp"

namespace dshc {

Domain domain_of(Axis axis) {
  if (axis == Axis::kConnect || axis == Axis::kListen) return Domain::kEndpoint;
  if (axis == Axis::kEnv) return Domain::kVariable;
  return axis == Axis::kService ? Domain::kService : Domain::kPath;
}

const std::vector<std::string>& axis_names() {
  static const std::vector<std::string> names{"read",    "write",  "exec", "socket",
                                              "connect", "listen", "env",  "service"};
  return names;
}

const std::string& name_of(Axis axis) { return axis_names()[static_cast<std::size_t>(axis)]; }
std::optional<Axis> find_axis(std::string_view name) {
  const auto found = std::ranges::find(axis_names(), fold_case(name));
  return found == axis_names().end() ? std::nullopt
                                     : std::optional(static_cast<Axis>(found - axis_names().begin()));
}

Scope Scope::operator&(const Scope& other) const {
  Scope both{systems & other.systems, modes ? modes : other.modes};
  if (both.modes && other.modes) {
    std::erase_if(*both.modes, [&](std::size_t mode) { return !other.modes->contains(mode); });
  }
  return both;
}

bool Scope::overlaps(const Scope& other) const {
  const Scope both = *this & other;
  return both.systems.any() && (!both.modes || !both.modes->empty());
}

std::vector<Span> Policy::use_chain(const Span& span) const {
  std::vector<Span> chain;
  for (auto use = used_at.find(span.source); use != used_at.end(); use = used_at.find(use->second.source))
    chain.push_back(use->second);
  return chain;
}

bool Policy::relies_on_secret_dependencies() const {
  const auto may_be_of_dependency = [](const PathPattern& path) {
    const auto may_enter = [](const Segment& name) {
      return name.matches("node_modules") || name.matches("site-packages");
    };
    return !path.segments.empty() && path.segments.back().text().find("env") != std::string::npos &&
           std::any_of(path.segments.begin(), path.segments.end() - 1, may_enter);
  };
  const auto denies_one = [&](const Rule& rule) {
    return !rule.allows && !rule.span.standard() && std::ranges::any_of(rule.items, [&](const Item& item) {
      return item.paths && std::ranges::any_of(*item.paths, may_be_of_dependency);
    });
  };
  return std::ranges::any_of(assertions, denies_one) ||
         std::ranges::any_of(ceilings, [&](const Ceiling& ceiling) {
           return std::ranges::any_of(ceiling.policy->rules, denies_one);
         });
}

std::vector<std::string> Policy::variables_in(const Text& text) const {
  std::vector<std::string> names;
  std::set<std::string> seen;
  const std::function<void(const Text&)> search = [&](const Text& parts) {
    for (const TextPart& part : parts) {
      if (!part.is_parameter || !seen.insert(part.text).second) continue;
      const Parameter& parameter = parameters.at(part.text);
      if (parameter.from_env) names.push_back(part.text);
      search(parameter.default_text.value_or(Text{}));
    }
  };
  search(text);
  return names;
}

std::vector<const Policy*> Policy::with_ceilings() const {
  std::vector<const Policy*> all{this};
  for (const Ceiling& ceiling : ceilings) all.push_back(ceiling.policy.get());
  return all;
}

std::vector<std::string> Policy::mode_names() const {
  std::vector<std::string> names;
  names.reserve(modes.size());
  for (const Mode& mode : modes) names.push_back(mode.name);
  return names;
}

std::optional<std::size_t> Policy::find_mode(std::string_view name) const {
  const auto found = std::ranges::find(modes, name, &Mode::name);
  if (found == modes.end()) return std::nullopt;
  return static_cast<std::size_t>(found - modes.begin());
}

}  // namespace dshc
