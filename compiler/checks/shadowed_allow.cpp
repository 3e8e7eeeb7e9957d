// The check `shadowed-allow`: deny rules cancel everything that an item of an allow rule grants, on every
// system and in every mode in which the rule holds.
#include "compiler/checks/analysis.hpp"

namespace dshc {

void check_shadowed_allow(Analysis& analysis) {
  constexpr Code code = Code::kShadowedAllow;
  std::map<std::pair<const EffectivePolicy*, Axis>, Set> denied;
  for (const Mention& mention : mentions(analysis.policy().rules, &Rule::items)) {
    const Rule& rule = *mention.rule;
    if (!rule.allows) continue;
    std::optional<Diagnostic> finding;
    bool accepted = true;
    // Whether some of the item escapes the denies in `effective`. This also prepares `finding` from the first
    // effective policy in which the item is cancelled.
    const auto survives = [&](const EffectivePolicy& effective) {
      if (!mention.in_scope(effective)) return false;
      const Set granted = mention.covers(effective) -
                          (rule.excepts.empty() ? Set() : analysis.lists_of(rule, effective).excepts);
      const auto [entry, fresh] = denied.try_emplace({&effective, rule.axis});
      if (fresh) entry->second = effective.denied(rule.axis);
      if (!is_subset(granted, entry->second)) return true;
      const auto witness = find_witness(granted);
      if (!witness) return false;
      accepted &= analysis.accepted(code, effective, granted, rule.axis);
      if (finding) return false;
      const Term& deny = *effective.denying(rule.axis, *witness);
      finding = {code,
                 mention.span,
                 sformat("denies cancel this allow of `{}` entirely", name_of(rule.axis)),
                 deny.item->kind == Item::Kind::kSecrets
                     ? "remove it; or, if the program needs this secret, `expose` it"
                     : "remove it, or make room in the deny with `except`; a deny beats every allow",
                 Severity::kWarning,
                 effective.spell(rule.axis, *witness),
                 {{deny.item->mention, "denied here"}},
                 without_item(mention.span)};
      return false;
    };
    if (std::ranges::none_of(analysis.everywhere(), survives) && finding && !accepted)
      analysis.report(*finding);
  }
}

}  // namespace dshc
