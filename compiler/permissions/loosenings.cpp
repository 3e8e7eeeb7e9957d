// Implements loosenings() of call_rules.hpp.
//
// Suppose that the rule `old` decided about some call, and now the more permissive rule `now` does. The call
// matches a pattern of their intersection. Any rule that covers this whole pattern matches the call too, so
// it cannot outrank `old` or `now`. It is therefore enough to ask, for each pair of rules, which rules cover
// their intersection.
#include <algorithm>
#include <tuple>

#include "compiler/permissions/call_rules.hpp"

namespace dshc::permissions {
namespace {

/// The rules, and then one that stands for the calls that are unlisted.
std::vector<const CallRule*> with_unlisted(const CallRules& rules, const CallRule& unlisted) {
  std::vector<const CallRule*> all;
  for (const CallRule& rule : rules.rules()) all.push_back(&rule);
  all.push_back(&unlisted);
  return all;
}

class LooseningSearch {
 public:
  LooseningSearch(const CallRules& before, const CallRules& after) : before_(before), after_(after) {}

  std::vector<Loosening> run() {
    const std::vector<const CallRule*> olds = with_unlisted(before_, unlisted_);
    for (const CallRule* now : with_unlisted(after_, unlisted_)) {
      for (const CallRule* old : olds) {
        if (now->ruling < old->ruling && !is_settled(*old, *now)) try_pair(*old, *now);
      }
    }
    return std::move(found_);
  }

 private:
  using Identity = std::tuple<Ruling, std::string_view, const std::vector<std::string>&>;
  /// For each rule of `own`, the same rule among `other`.
  using Twins = std::map<const CallRule*, const CallRule*>;

  static Twins twins(const CallRules& own, const CallRules& other) {
    std::map<Identity, const CallRule*> known;
    for (const CallRule& rule : other.rules())
      known.emplace(Identity{rule.ruling, rule.name, rule.patterns}, &rule);
    Twins result;
    for (const CallRule& rule : own.rules()) {
      const auto twin = known.find({rule.ruling, rule.name, rule.patterns});
      if (twin != known.end()) result[&rule] = twin->second;
    }
    return result;
  }

  /// Whether `old` cannot have given way to `now`, since the loser of one side is on the other and outranks
  /// there. Rules lie in one array in the order of their ranks.
  [[nodiscard]] bool is_settled(const CallRule& old, const CallRule& now) const {
    const auto kept = kept_.find(&old);
    if (kept != kept_.end() && (&now == &unlisted_ || kept->second < &now)) return true;
    const auto known = known_.find(&now);
    return known != known_.end() && (&old == &unlisted_ || known->second < &old);
  }

  /// Whether `rule` is not outranked on all of `pattern`.
  bool may_decide(const CallRules& rules, const CallRule& rule, const std::string& pattern) {
    const CallRule* first = rules.deciding(pattern, comparer_);
    return first == nullptr || (&rule != &unlisted_ && first >= &rule);
  }

  void try_pair(const CallRule& old, const CallRule& now) {
    // One loosening is enough for a rule that is new, and one for a rule that has gone or lost its rank.
    const CallRule* cause = &now == &unlisted_ || known_.contains(&now) ? &old : &now;
    if (blamed_.contains(cause)) return;
    for (const std::string& old_pattern : old.patterns) {
      for (const std::string& new_pattern : now.patterns) {
        for (const std::string& both : comparer_.intersection(old_pattern, new_pattern)) {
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

  std::string witness(std::string pattern) {
    std::string natural = example_of(pattern);
    if (after_.ruling(natural, comparer_) < before_.ruling(natural, comparer_)) return natural;
    std::ranges::replace_if(pattern, is_wildcard, '@');
    return pattern;
  }

  const CallRules& before_;
  const CallRules& after_;
  const CallRule unlisted_{{}, "", Ruling::kUnlisted, 0, {{kAnyText, kArgument, kAnyText}}};
  const Twins kept_ = twins(before_, after_);
  const Twins known_ = twins(after_, before_);
  Comparer comparer_;
  std::set<const CallRule*> blamed_;
  std::vector<Loosening> found_;
};

}  // namespace

std::vector<Loosening> loosenings(const CallRules& before, const CallRules& after) {
  return LooseningSearch(before, after).run();
}

}  // namespace dshc::permissions
