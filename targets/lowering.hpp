// Lowering one mode, with everything that can go wrong turned into diagnostics.
#pragma once

#include "grammar/documents/json.hpp"
#include "targets/target.hpp"

namespace dshc {

struct Lowered {
  std::string artifact;
  /// Every place, and one for each code; see Gaps.
  std::vector<Gap> gaps;
  std::vector<Gap> merged;
  /// False if the target refused, or a question ran out of budget, before every rule had a verdict.
  bool complete = false;
};

/// Adds refusals and the gaps that the policy has not accepted to `findings`.
Lowered lower(const Target& target, const Request& request, Diagnostics& findings);

/// The same for a plan that `steps` makes, of a confined mode.
Lowered lower(TargetId target, const EffectivePolicy& effective, Diagnostics& findings,
              const std::function<std::string(Gaps&)>& steps);

/// The report's `rules` and `gaps`.
std::vector<Json> json_verdicts(const EffectivePolicy& effective, const Lowered& lowered);
std::vector<Json> json_gaps(const Lowered& lowered);

}  // namespace dshc
