#include "driver/analysis/review.hpp"

#include "compiler/checks/check.hpp"

namespace dshc::driver {
namespace {

void describe(ModeOnSystem& on_system) {
  const EffectivePolicy& effective = on_system.effective;
  const Policy& writing = effective.policy().for_axis(Axis::kWrite);
  if (&writing != &effective.policy()) {
    on_system.writing.emplace(
        std::make_shared<const BoundPolicy>(writing, effective.os(), effective.bound().values()),
        writing.mode_or_default(effective.mode().name));
  }
  if (!effective.mode().unconfined) on_system.paths = outline(effective, OutlineDetail::kEveryPattern);
  for (const Axis axis : kAxes) {
    const EffectivePolicy& deciding = on_system.deciding(axis);
    if (deciding.confines(axis)) on_system.summaries[axis] = summary_of(deciding, axis);
  }
  on_system.secrets = secrets_in_reach(effective);
}

Enforcement enforcement_of(const Target& target, const EffectivePolicy& effective) {
  Diagnostics findings;
  Enforcement enforcement{target.id, lower(target, {effective, nullptr, target.formats.front()}, findings)};
  if (!enforcement.lowered.complete) enforcement.refusal = findings.at(0);
  return enforcement;
}

/// Throws OutOfBudget.
void add_modes(Review& review, const Values& values) {
  const Policy& policy = *review.checked.policy;
  std::map<Os, std::shared_ptr<const BoundPolicy>> bound;
  for (const Os os : kSystems) bound[os] = std::make_shared<const BoundPolicy>(policy, os, values);

  for (std::size_t index = 0; index < policy.modes.size(); ++index) {
    ReviewedMode& mode = review.modes.emplace_back();
    for (const Os os : kSystems) {
      if (policy.holds_on(os)) describe(mode.systems.emplace_back(ModeOnSystem{{bound.at(os), index}}));
    }
    for (const TargetId id : kReviewedTargets) {
      const Target& target = target_of(id);
      // Reuse the mode on the target's system, whose terms are computed already. If the policy is not meant
      // for that system, the target only says why it refuses.
      const ModeOnSystem* known = mode.on(target.system());
      const EffectivePolicy other(bound.at(target.system()), index);
      mode.enforcements.push_back(enforcement_of(target, known != nullptr ? known->effective : other));
    }
  }
}

}  // namespace

const ModeOnSystem* ReviewedMode::on(Os os) const {
  const auto found =
      std::ranges::find(systems, os, [](const ModeOnSystem& each) { return each.effective.os(); });
  return found != systems.end() ? &*found : nullptr;
}

std::optional<Review> review(const Context& context, const ShowRequest& request) {
  std::optional<Shown> shown = load_to_show(context, request);
  if (!shown) return std::nullopt;
  const Values& values = request.choices.values;
  Review review{check_loaded(context, std::move(shown->loaded), values), std::move(shown->caveats), shown->os,
                shown->mode};
  try {
    add_modes(review, values);
    return review;
  } catch (const OutOfBudget& exhausted) {
    const Policy& policy = *review.checked.policy;
    context.observer.findings(policy, {analysis_limit(policy, exhausted)});
    return std::nullopt;
  }
}

}  // namespace dshc::driver
