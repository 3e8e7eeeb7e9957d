// Runs a target on one mode of a policy, and turns its refusals and gaps into diagnostics and reports.
#pragma once

#include "grammar/documents/json.hpp"
#include "targets/target.hpp"

namespace dshc {

/// The result of lowering. The artifact must not be used if lowering added an error to the findings.
struct Lowered {
  std::string artifact;
  /// Every gap that was recorded, as Gaps::all returns them.
  std::vector<Gap> gaps;
  /// The gaps combined by code, as Gaps::merged returns them.
  std::vector<Gap> merged;
  /// False if lowering stopped before every rule had a verdict, because the target threw Refusal or a search
  /// ran out of budget.
  bool complete = false;
};

/// Lowers `request` for `target`. A refusal, and each gap that the policy does not accept, is
/// added to `findings`.
Lowered lower(const Target& target, const Request& request, Diagnostics& findings);

/// Like the overload above, but calls `steps` to do the lowering and return the artifact. This serves callers
/// that plan a sandbox without a Target. The mode of `effective` must be a confined one.
Lowered lower(TargetId target, const EffectivePolicy& effective, Diagnostics& findings,
              const std::function<std::string(Gaps&)>& steps);

/// The gaps that bear on each rule, by the rule's span. They point into `lowered`.
std::map<Span, std::vector<const Gap*>> gaps_by_rule(const Lowered& lowered);

/// The `rules` array of the JSON report: the worst verdict and the gap codes of each rule that is in scope.
/// It is empty if lowering did not complete.
std::vector<Json> json_verdicts(const EffectivePolicy& effective, const Lowered& lowered);
/// The `gaps` array of the JSON report, with one element for each merged gap.
std::vector<Json> json_gaps(const Policy& policy, const Lowered& lowered);

/// The gaps that a merged gap stands for, with the policy's credentials hidden. Empty if there is only one.
std::vector<Related> parts_of(const Policy& policy, const Gap& merged);

}  // namespace dshc
