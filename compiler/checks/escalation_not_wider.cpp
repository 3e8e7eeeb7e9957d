// The check `escalation-not-wider`: the target mode of an `escalate` statement must allow everything that its
// source mode allows, and something more.
#include "compiler/checks/analysis.hpp"
#include "compiler/semantics/credential_uses.hpp"

namespace dshc {
namespace {

/// A subject that one effective policy allows on `axis` and another does not.
struct Excess {
  Axis axis;
  std::string witness;
};

/// Finds something that `a` allows and `b` does not, on any axis.
std::optional<Excess> excess(const EffectivePolicy& a, const EffectivePolicy& b) {
  for (const Axis axis : kAxes) {
    if (auto witness = find_witness(a.allowed(axis) - b.allowed(axis)))
      return Excess{axis, std::move(*witness)};
  }
  return std::nullopt;
}

/// The effective policy of the same bound policy as `effective`, in another mode. `effective` must be an
/// element of analysis.everywhere(), in which the modes of a bound policy are adjacent and in order.
const EffectivePolicy& in_mode(const Analysis& analysis, const EffectivePolicy& effective, std::size_t mode) {
  const auto index = static_cast<std::size_t>(&effective - analysis.everywhere().data());
  return analysis.everywhere()[index - effective.mode_index() + mode];
}

}  // namespace

void check_escalation_not_wider(Analysis& analysis) {
  for (const Escalation& escalation : analysis.policy().escalations) {
    for (const EffectivePolicy& from : analysis.everywhere()) {
      if (from.mode_index() != escalation.from ||
          analysis.reported(Code::kEscalationNotWider, escalation.span))
        continue;
      const EffectivePolicy& to = in_mode(analysis, from, escalation.to);
      const auto lost = excess(from, to);
      if (!lost) continue;
      const std::string spelled = from.spell(lost->axis, lost->witness);
      Diagnostic finding{
          Code::kEscalationNotWider,
          escalation.span,
          sformat("`{}` can be {} in mode `{}` but not in `{}` (on {})", spelled, participle(lost->axis),
                  from.mode().name, to.mode().name, name_of(from.os())),
          sformat("remove the escalation, or allow in `{}` all that `{}` allows", to.mode().name,
                  from.mode().name),
          Severity::kError,
          spelled,
          {},
          Fix{escalation.span, ""}};
      if (const Term* term = from.granting(lost->axis, lost->witness)) {
        finding.related.push_back({term->item->mention, "allowed here"});
      }
      if (const Term* term = to.denying(lost->axis, lost->witness)) {
        finding.related.push_back({term->item->mention, "denied here"});
      }
      analysis.report(std::move(finding));
    }
  }
}

void check_escalation_adds_nothing(Analysis& analysis) {
  const Policy& policy = analysis.policy();
  for (const Escalation& escalation : policy.escalations) {
    const auto gains = [&](const EffectivePolicy& to) {
      if (to.mode_index() != escalation.to) return false;
      const EffectivePolicy& from = in_mode(analysis, to, escalation.from);
      return excess(to, from) || !further_credential_uses(to, from).empty();
    };
    if (std::ranges::any_of(analysis.everywhere(), gains)) continue;
    analysis.report({.code = Code::kEscalationNotWider,
                     .span = escalation.span,
                     .message = sformat("mode `{}` allows nothing that `{}` does not",
                                        policy.modes[escalation.to].name, policy.modes[escalation.from].name),
                     .help = "remove the escalation",
                     .fix = Fix{escalation.span, ""}});
  }
}

}  // namespace dshc
