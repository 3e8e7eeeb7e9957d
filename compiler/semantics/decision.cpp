#include "compiler/semantics/decision.hpp"

#include <algorithm>

#include "grammar/support/text.hpp"

namespace dshc {
namespace {

using Role = Citation::Role;

/// Returns the span of the item whose pattern puts `subject` in `set`. The set must contain the subject.
Span item_holding(const Set& set, std::string_view subject) {
  if (set.kind() == Set::Kind::kPattern) return set.pattern().origin();
  for (const Set& operand : set.operands()) {
    if (operand.contains(subject)) return item_holding(operand, subject);
  }
  return {};
}

/// Adds to `decision` citations for the terms whose head matches `subject`, without repeating a statement. A
/// term that excepts the subject is cited as kExcepted, and any other term in `role`. If `role` is itself
/// kExcepted, only the terms that except the subject are cited.
void cite(const Terms& terms, std::string_view subject, Role role, Decision& decision) {
  for (const Term* term : terms.matching(subject)) {
    const bool excepted = term->except.contains(subject);
    const auto same = [&](const Citation& other) {
      return other.term->rule->span == term->rule->span && (other.role == Role::kExcepted) == excepted;
    };
    if ((!excepted && role == Role::kExcepted) || std::ranges::any_of(decision.citations, same)) continue;
    decision.citations.push_back(excepted
                                     ? Citation{Role::kExcepted, term, item_holding(term->except, subject)}
                                     : Citation{role, term});
  }
}

}  // namespace

Decision decide(const EffectivePolicy& effective, Axis axis, std::string_view subject) {
  Decision decision{effective.allowed(axis).contains(subject)};
  if (!effective.confines(axis)) return decision;
  for (const Axis denying : denying_axes(axis))
    cite(effective.denies(denying), subject, Role::kDecides, decision);
  const bool overruled = std::ranges::count(decision.citations, Role::kDecides, &Citation::role) != 0;
  const auto role = decision.allowed ? Role::kDecides : overruled ? Role::kBeaten : Role::kExcepted;
  std::vector<Axis> granting = granting_axes(axis);
  // Executing a file also requires permission to read it, so cite the rules that grant reading too.
  if (axis == Axis::kExec) granting.insert(granting.end(), {Axis::kRead, Axis::kWrite});
  for (const Axis each : granting) cite(effective.allows(each), subject, role, decision);
  std::ranges::stable_sort(decision.citations, {}, &Citation::role);
  return decision;
}

std::string denial_marker(const Mode& mode) {
  return sformat("[sandbox: file access denied under {} mode]", mode.name);
}

std::string connection_marker(const Mode& mode, std::string_view endpoint) {
  return sformat("[sandbox: connection to {} denied under {} mode]", endpoint, mode.name);
}

}  // namespace dshc
