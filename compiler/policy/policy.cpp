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

std::vector<Span> Policy::use_chain(const Span& span) const {
  std::vector<Span> chain;
  for (auto use = used_at.find(span.source); use != used_at.end(); use = used_at.find(use->second.source))
    chain.push_back(use->second);
  return chain;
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
