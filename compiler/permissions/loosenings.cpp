// Implements loosenings() of call_rules.hpp.
//
// Suppose that the rule `old` decided about some call, and now the more permissive rule `now` does. The call
// matches a pattern of their intersection. Any rule that covers this whole pattern matches the call too, so
// it cannot outrank `old` or `now`. It is therefore enough to ask, for each pair of rules, which rules cover
// their intersection.
#include <algorithm>
#include <tuple>

#include "compiler/permissions/call_rules.hpp"
#include "compiler/sets/budget.hpp"

namespace dshc::permissions {
namespace {

class LooseningSearch {
 public:
  LooseningSearch(const CallRules& before, const CallRules& after) : before_(before), after_(after) {}

  std::vector<Loosening> run(std::size_t most) {
    const std::vector<Twinned> olds = with_twins(before_, after_);
    for (const Twinned& now : with_twins(after_, before_)) {
      spend(3 * olds.size());
      for (const Twinned& old : olds) {
        if (found_.size() == most) return std::move(found_);
        if (now.rule->ruling < old.rule->ruling && !outranks(old, now) && !outranks(now, old))
          try_pair(old, now);
      }
    }
    return std::move(found_);
  }

 private:
  /// A rule from `before` or `after`, and its twin: the identical rule in the other of the two, or null.
  struct Twinned {
    const CallRule* rule;
    const CallRule* twin;
  };

  /// The rules of `own`, and then one that stands for the calls that are unlisted.
  [[nodiscard]] std::vector<Twinned> with_twins(const CallRules& own, const CallRules& other) const {
    using Identity = std::tuple<Ruling, std::string_view, const std::vector<std::string>&, std::string_view>;
    const auto identity_of = [](const CallRule& rule) {
      // Tests cannot be compared, and a long name is cut short, so a rule with a test is known by its text.
      const bool by_text = rule.test && rule.span.source != nullptr;
      return Identity{rule.ruling, rule.name, rule.patterns, by_text ? rule.span.text() : ""};
    };
    std::map<Identity, const CallRule*> known;
    for (const CallRule& rule : other.rules()) known.emplace(identity_of(rule), &rule);
    std::vector<Twinned> all;
    for (const CallRule& rule : own.rules()) {
      const auto twin = known.find(identity_of(rule));
      all.push_back({&rule, twin != known.end() ? twin->second : nullptr});
    }
    all.push_back({&unlisted_, nullptr});
    return all;
  }

  /// Whether the twin of `one` outranks `other`. If so, `other` decides about no call that both rules match.
  /// The two are in the same array, which is sorted by rank, so their addresses can be compared.
  [[nodiscard]] bool outranks(const Twinned& one, const Twinned& other) const {
    return one.twin != nullptr && (other.rule == &unlisted_ || one.twin < other.rule);
  }

  /// Whether `rule` may decide about some call that matches `pattern`. It cannot if a rule of higher rank
  /// covers the whole pattern.
  bool may_decide(const CallRules& rules, const CallRule& rule, const std::string& pattern) {
    const CallRule* first = rules.deciding(pattern);
    return first == nullptr || (&rule != &unlisted_ && first >= &rule);
  }

  void try_pair(const Twinned& earlier, const Twinned& later) {
    const CallRule& old = *earlier.rule;
    const CallRule& now = *later.rule;
    // One loosening is enough for a rule that is new, and one for a rule that has gone or lost its rank.
    const CallRule* cause = &now == &unlisted_ || later.twin != nullptr ? &old : &now;
    if (blamed_.contains(cause)) return;
    for (const std::string& old_pattern : old.patterns) {
      for (const std::string& new_pattern : now.patterns) {
        for (const std::string& both : intersection(old_pattern, new_pattern)) {
          if (std::ranges::count(both, kArgument) != 1 || !may_decide(before_, old, both) ||
              !may_decide(after_, now, both))
            continue;
          blamed_.insert(cause);
          found_.push_back(
              {witness(both), &old == &unlisted_ ? nullptr : &old, &now == &unlisted_ ? nullptr : &now});
          return;
        }
      }
    }
  }

  /// Returns an example of a call that matches `pattern`. If the natural example is not loosened, the
  /// wildcards are filled with `@`, which other rules are unlikely to name.
  std::string witness(std::string pattern) {
    std::string natural = example_of(pattern);
    if (after_.ruling(natural) < before_.ruling(natural)) return natural;
    std::ranges::replace_if(pattern, is_wildcard, '@');
    return pattern;
  }

  const CallRules& before_;
  const CallRules& after_;
  const CallRule unlisted_{{}, "", Ruling::kUnlisted, 0, {{kAnyText, kArgument, kAnyText}}};
  std::set<const CallRule*> blamed_;
  std::vector<Loosening> found_;
};

}  // namespace

std::vector<Loosening> loosenings(const CallRules& before, const CallRules& after, std::size_t most) {
  const WorkBudget budget;
  return LooseningSearch(before, after).run(most);
}

}  // namespace dshc::permissions
