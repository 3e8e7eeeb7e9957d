#include "compiler/semantics/acceptance.hpp"

#include <algorithm>

#include "compiler/sets/solver.hpp"

namespace dshc {

Accepted::Accepted(const EffectivePolicy& effective, Code code, const TargetIds& targets) {
  spend(5 * effective.policy().acceptances.size());
  for (const Acceptance& acceptance : effective.policy().acceptances) {
    if (acceptance.code != code || !effective.in_scope(acceptance.rule.scope)) continue;
    const auto named = [&](TargetId target) { return acceptance.holds_on(target); };
    if (!acceptance.targets.empty() && (targets.empty() || !std::ranges::all_of(targets, named))) continue;
    acceptances_.emplace_back(&acceptance, effective.covered_by(acceptance.rule));
    unlimited_ |= acceptance.unlimited;
  }
}

Set Accepted::remainder(const Set& subjects, Axis axis) const {
  if (unlimited_) return {};
  Set rest = subjects;
  for (const auto& [acceptance, items] : acceptances_) {
    if (domain_of(acceptance->rule.axis) == domain_of(axis)) rest = rest - items;
  }
  return rest;
}

Set Accepted::paths() const {
  if (unlimited_) return Set::beneath("/");
  Set all;
  for (const auto& [acceptance, items] : acceptances_) {
    if (domain_of(acceptance->rule.axis) == Domain::kPath) all = all | items;
  }
  return all;
}

std::vector<const Acceptance*> Accepted::touching(const Set& subjects, Axis axis) const {
  std::vector<const Acceptance*> found;
  for (const auto& [acceptance, items] : acceptances_) {
    if (acceptance->unlimited ||
        (domain_of(acceptance->rule.axis) == domain_of(axis) && overlap(subjects, items))) {
      found.push_back(acceptance);
    }
  }
  return found;
}

}  // namespace dshc
