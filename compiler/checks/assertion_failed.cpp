// The check `assertion-failed`: an `assert` statement does not hold, or covers nothing and so
// could never fail.
#include "compiler/checks/analysis.hpp"

namespace dshc {
namespace {

/// The subjects that one term of an assertion makes a claim about. For `assert allow` these are only the
/// paths that the item matches, without what lies beneath them.
Set asserted(const Term& term) {
  if (!term.rule->allows || term.item->kind == Item::Kind::kAny) return term.set;
  return Set(term.head.pattern().exact()) - term.except;
}

/// Whether the assertion must hold in `effective`. On an axis that is not confined, it must hold only if it
/// stands in a block for particular modes, and never for `service`.
bool applies(const Rule& assertion, const EffectivePolicy& effective) {
  return effective.confines(assertion.axis) || (assertion.scope.modes && assertion.axis != Axis::kService);
}

/// Reports that the assertion of `term` fails for `witness`, with the rule responsible and a remedy.
void explain_failure(Analysis& analysis, const EffectivePolicy& effective, const Term& term,
                     const std::string& witness) {
  const Axis axis = term.rule->axis;
  const std::string spelled = effective.spell(axis, witness);
  Diagnostic finding{
      Code::kAssertionFailed,
      term.item->mention,
      sformat("`{}` {} be {}", spelled, term.rule->allows ? "cannot" : "can", participle(axis)),
      "change the rule, or the assertion",
      Severity::kError,
      spelled};
  const std::string statement = sformat("{} {}{}", name_of(axis), term.item->mention.text(),
                                        term.rule->excepts.empty() ? "" : " except ...");
  const Term* culprit =
      term.rule->allows ? effective.denying(axis, witness) : effective.granting(axis, witness);
  if (culprit != nullptr) {
    finding.related.push_back({culprit->item->mention, term.rule->allows ? "denied here" : "allowed here"});
  }
  if (!effective.confines(axis)) {
    finding.related = {{effective.mode().span, "this mode is unconfined"}};
  } else if (term.rule->allows && culprit != nullptr) {
    finding.help = "make room in the deny with `except`, or change the assertion";
  } else {
    // Suggest the assertion's own text without the word `assert`, which is the rule that would make it hold.
    std::string rule(term.rule->span.text().substr(std::string_view("assert").size()));
    rule.erase(0, rule.find_first_of("aAdD"));
    if (rule.find('\n') != std::string::npos) {
      finding.help = sformat("add `{} {}`", term.rule->allows ? "allow" : "deny", statement);
    } else if (term.rule->allows && axis == Axis::kExec) {
      // Only a readable file can be run, so allow `read` too. The offset 5 skips the word "allow".
      analysis.help_by_adding(finding, "allow read, " + rule.substr(rule.find_first_not_of(" \t", 5)));
    } else {
      analysis.help_by_adding(finding, rule);
    }
  }
  analysis.report(std::move(finding), &effective);
}

/// Reports the first counterexample to `assertion`, unless the assertion has been reported already.
void check_holds(Analysis& analysis, const Rule& assertion, const EffectivePolicy& effective) {
  const Set& allowed = effective.allowed(assertion.axis);
  for (const Term& term : effective.terms_of(assertion)) {
    if (analysis.reported(Code::kAssertionFailed, assertion.span)) return;
    const auto witness = find_witness(assertion.allows ? asserted(term) - allowed : term.set & allowed);
    if (witness) explain_failure(analysis, effective, term, *witness);
  }
}

}  // namespace

void check_assertion_failed(Analysis& analysis) {
  for (const Rule& assertion : analysis.policy().assertions) {
    for (const EffectivePolicy& effective : analysis.selected()) {
      if (applies(assertion, effective)) check_holds(analysis, assertion, effective);
    }
  }
}

void check_assertion_empty(Analysis& analysis) {
  for (const Rule& assertion : analysis.policy().assertions) {
    const auto in_scope = [&](const EffectivePolicy& effective) {
      return effective.in_scope(assertion.scope);
    };
    const auto says_something = [&](const EffectivePolicy& effective) {
      return applies(assertion, effective) &&
             std::ranges::any_of(effective.terms_of(assertion),
                                 [](const Term& t) { return !is_empty(asserted(t)); });
    };
    if (std::ranges::none_of(analysis.everywhere(), in_scope) ||
        std::ranges::any_of(analysis.everywhere(), says_something)) {
      continue;
    }
    analysis.report({.code = Code::kAssertionFailed,
                     .span = assertion.span,
                     .message = "this assertion covers nothing on any system, so it could never fail",
                     .help = "name what it should hold for, or remove it",
                     .fix = Fix{assertion.span, ""}});
  }
}

}  // namespace dshc
