// The logic that the checks `personal-readable` and `host-code-writable` share.
#pragma once

#include "compiler/checks/analysis.hpp"

namespace dshc {

/// A warning that part of one of the standard library's sets is allowed.
struct NamedSetWarning {
  Code code;
  /// The set's members, as a rule on the axis to check.
  const Rule& set;
  /// A clause that says why a member matters, such as "which holds personal data". It follows the member's
  /// name in the message.
  std::string_view consequence;
  /// The statement that the finding suggests adding to the policy.
  std::string remedy;

  /// Reports each statement that allows some of the set outside `ignored`.
  void check(Analysis& analysis, const EffectivePolicy& effective, const Set& ignored) const {
    const Terms members(effective.terms_of(set));
    for (const Violation& violation :
         find_violations(analysis, code, effective, set.axis, members.all() - ignored)) {
      Diagnostic finding{code, violation.term->item->mention, "", ""};
      finding.witness = effective.spell(set.axis, violation.witness);
      finding.message = sformat("`{}`, {}, can be {}", *finding.witness, consequence, participle(set.axis));
      finding.related.push_back({members.first_containing(violation.witness)->item->span, "listed here"});
      analysis.help_by_adding(finding, remedy);
      analysis.report(std::move(finding), &effective);
    }
  }
};

}  // namespace dshc
