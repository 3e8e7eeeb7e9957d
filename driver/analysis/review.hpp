// `dshc show --format html`: all that a reviewer may ask about a policy, in every mode and on every system.
#pragma once

#include <deque>

#include "compiler/queries/summary.hpp"
#include "driver/analysis/check.hpp"
#include "driver/analysis/show.hpp"
#include "targets/lowering.hpp"

namespace dshc::driver {

/// The back ends whose verdicts a review gives.
inline constexpr std::array kReviewedTargets{TargetId::kSeatbelt, TargetId::kLandlock, TargetId::kBwrap,
                                             TargetId::kWindows};

/// What one mode allows on one system.
struct ModeOnSystem {
  EffectivePolicy effective;
  /// Decides writing in place of `effective`. See Imported::writing.
  std::optional<EffectivePolicy> writing{};
  /// Has a node for every pattern. It is empty for an unconfined mode.
  std::vector<OutlineNode> paths{};
  /// For each axis that the mode confines.
  std::map<Axis, AxisSummary> summaries{};
  SecretsInReach secrets{};

  [[nodiscard]] const EffectivePolicy& deciding(Axis axis) const {
    return axis == Axis::kWrite && writing ? *writing : effective;
  }
};

/// How well one target holds one mode, as far as can be known without a machine's files.
struct Enforcement {
  TargetId target;
  Lowered lowered{};
  /// Why the target makes no artifact, whatever the policy accepts. There are then no verdicts.
  std::optional<Diagnostic> refusal{};
};

struct ReviewedMode {
  /// One for each system that the policy is meant for.
  std::deque<ModeOnSystem> systems{};
  /// One for each of kReviewedTargets.
  std::vector<Enforcement> enforcements{};

  /// Null if the policy is not meant for `os`.
  [[nodiscard]] const ModeOnSystem* on(Os os) const;
};

struct Review {
  /// The policy, which the other members point into, and what `check` finds in it.
  CheckedPolicy checked;
  /// See Shown.
  std::vector<std::string> caveats;
  Os first_system;
  std::size_t first_mode;
  /// In the order of Policy::modes.
  std::deque<ReviewedMode> modes{};
};

/// Returns nothing, after telling the observer why, if load_to_show() fails or a search runs out of budget.
std::optional<Review> review(const Context& context, const ShowRequest& request);

}  // namespace dshc::driver
