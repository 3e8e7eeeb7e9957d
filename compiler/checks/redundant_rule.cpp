// The check `redundant-rule`: other rules already cover everything that an `allow` or `deny` statement
// covers, on every system and in every mode, so it can be removed.
#include <span>

#include "compiler/checks/analysis.hpp"

namespace dshc {
namespace {

/// Whether the rule has a path that starts at `$GIT_DIR`. Such a rule is never reported: the checks assume
/// that the directory lies in the workspace, but in a linked worktree it does not.
bool names_git_directory(const Rule& rule) {
  return std::ranges::any_of(rule.items, [](const Item& item) {
    return item.span == item.mention && item.paths &&
           std::ranges::count(*item.paths, "GIT_DIR", &PathPattern::parameter) != 0;
  });
}

/// Examines statements one at a time, treating those that it has already reported as removed.
class Redundancy {
 public:
  explicit Redundancy(Analysis& analysis) : analysis_(analysis) {}

  /// Reports a statement if it is redundant. `rules` holds the statement's rule for each axis that it names.
  void check(std::span<const Rule> rules) {
    const Span& statement = rules.front().span;
    const EffectivePolicy* first = nullptr;
    covering_ = nullptr;
    for (const EffectivePolicy& effective : analysis_.everywhere()) {
      for (const Rule& rule : rules) {
        if (!effective.in_scope(rule.scope) || !effective.confines(rule.axis)) continue;
        if (first == nullptr) first = &effective;
        // A rule without items, such as `allow connect none`, exists to satisfy `axis-uncovered`, and so
        // is never redundant.
        if (rule.items.empty() || names_git_directory(rule) || !is_covered(rule, effective)) return;
      }
    }
    if (covering_ == nullptr || analysis_.reported(Code::kShadowedAllow, statement) ||
        analysis_.accepted(Code::kRedundantRule, *first, first->covered_by(rules.front()),
                           rules.front().axis)) {
      return;
    }
    removed_.insert(statement);
    analysis_.report({.code = Code::kRedundantRule,
                      .span = statement,
                      .message = "other rules already cover all of this one",
                      .help = "remove it",
                      .related = {{covering_->mention, "covered here"}},
                      .fix = Fix{statement, ""}});
  }

 private:
  /// Whether `other` would still be in the policy after removing `rule` and the statements reported so far.
  [[nodiscard]] bool remains(const Rule& other, const Rule& rule) const {
    return other.span != rule.span && !removed_.contains(other.span);
  }

  /// Whether `rule` could be removed without changing `effective` or leaving its axis without a rule.
  bool is_covered(const Rule& rule, const EffectivePolicy& effective) {
    const Item* covering = nullptr;
    for (const Term& term : effective.terms_of(rule)) {
      const auto sample = find_witness(term.set);
      if (!sample) continue;
      std::vector<const Terms*> peers;
      for (const Axis axis : rule.allows ? granting_axes(rule.axis) : denying_axes(rule.axis)) {
        peers.push_back(rule.allows ? &effective.allows(axis) : &effective.denies(axis));
      }
      // Try one sample subject first. For nearly every rule, no other rule matches the sample, which makes
      // the costlier subset test unnecessary.
      covering = nullptr;
      for (const Terms* terms : peers) {
        for (const Term* other : terms->matching(*sample)) {
          if (covering == nullptr && remains(*other->rule, rule)) covering = other->item;
        }
      }
      if (covering == nullptr) return false;
      std::vector<Set> others;
      for (const Terms* terms : peers) {
        for (const Term* other : terms->overlapping(term.set)) {
          if (remains(*other->rule, rule)) others.push_back(other->set);
        }
      }
      if (!is_subset(term.set, Set::of(others))) return false;
    }
    if (covering_ == nullptr) covering_ = covering;
    // The rule is still needed if no other rule names its axis, because every axis must have a rule.
    return std::ranges::any_of(effective.policy().rules, [&](const Rule& other) {
      spend(5);
      return other.axis == rule.axis && remains(other, rule) && effective.in_scope(other.scope);
    });
  }

  Analysis& analysis_;
  /// The statements reported so far. They no longer count as covering others, so that of two rules that cover
  /// each other only one is reported.
  std::set<Span> removed_;
  /// An item that covers part of the current statement, for the finding to point at.
  const Item* covering_ = nullptr;
};

void check_each_statement(Analysis& analysis) {
  Redundancy redundancy(analysis);
  const std::span<const Rule> rules = analysis.policy().rules;
  // Go through the statements from last to first, so that of two equal statements the later is reported. The
  // rules of one statement are adjacent and share a span.
  for (std::size_t end = rules.size(); end > 0;) {
    std::size_t begin = end - 1;
    while (begin > 0 && rules[begin - 1].span == rules[begin].span) --begin;
    if (!rules[begin].span.standard()) redundancy.check(rules.subspan(begin, end - begin));
    end = begin;
  }
}

}  // namespace

void check_redundant_rule(Analysis& analysis) {
  // Thousands of rules that overlap take long to compare. This check proves nothing about safety, so it has a
  // share of the budget to itself, and using that up is only a note.
  const WorkBudget share(limits::kSteps / 8);
  try {
    check_each_statement(analysis);
  } catch (const OutOfBudget&) {
    // A pattern that is too complex for one question would be so for other checks too.
    if (!is_out_of_work()) throw;
    analysis.report({Code::kRedundantRule, analysis.policy().start(),
                     "too many rules overlap to compare them all, so more may be redundant",
                     "remove those that are reported, and check again"});
  }
}

}  // namespace dshc
