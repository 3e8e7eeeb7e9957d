#include "compiler/semantics/acceptance.hpp"

#include <algorithm>

#include "compiler/sets/solver.hpp"

namespace dshc {

Accepted::Accepted(const EffectivePolicy& effective, std::string_view code,
                   const std::vector<std::string>& targets) {
  for (const Acceptance& acceptance : effective.policy().acceptances) {
    if (acceptance.code != code || !effective.in_scope(acceptance.rule.scope)) continue;
    const auto named = [&](const std::string& target) {
      return std::ranges::count(acceptance.targets, target) != 0;
    };
    if (!acceptance.targets.empty() && (targets.empty() || !std::ranges::all_of(targets, named))) continue;
    acceptances_.emplace_back(&acceptance, effective.covered_by(acceptance.rule));
    entirely_ |= !acceptance.limited;
  }
}

Set Accepted::remainder(const Set& subjects, Axis axis) const {
  if (entirely_) return {};
  Set rest = subjects;
  for (const auto& [acceptance, items] : acceptances_) {
    if (domain_of(acceptance->rule.axis) == domain_of(axis)) rest = rest - items;
  }
  return rest;
}

std::vector<const Acceptance*> Accepted::touching(const Set& subjects, Axis axis) const {
  std::vector<const Acceptance*> found;
  for (const auto& [acceptance, items] : acceptances_) {
    if (!acceptance->limited ||
        (domain_of(acceptance->rule.axis) == domain_of(axis) && overlap(subjects, items))) {
      found.push_back(acceptance);
    }
  }
  return found;
}

}  // namespace dshc
