#include "compiler/import/sbpl/grants.hpp"

#include "compiler/sets/budget.hpp"

namespace dshc::sbpl {
namespace {

using Texts = std::set<std::string>;

Texts texts_of(const Clauses& clauses) {
  Texts texts;
  for (const Clause& clause : clauses) texts.insert(clause.text());
  return texts;
}

bool may_overlap(const Grant& grant, const Clause& exclusion) {
  return std::ranges::all_of(grant.conditions, [&](const Clauses& condition) {
    return std::ranges::any_of(condition,
                               [&](const Clause& clause) { return may_overlap(clause, exclusion); });
  });
}

}  // namespace

Set set_of(const Grants& grants) {
  std::vector<Set> all;
  for (const Grant& grant : grants) {
    Set set = set_of(grant.conditions.front());
    for (std::size_t i = 1; i < grant.conditions.size(); ++i) set = set & set_of(grant.conditions[i]);
    all.push_back(set - set_of(grant.exclusions));
  }
  return Set::of(all);
}

Clauses clauses_of(const Grants& grants) {
  Clauses all;
  for (const Grant& grant : grants) {
    Clauses clauses = grant.conditions.front();
    for (std::size_t i = 1; i < grant.conditions.size(); ++i)
      clauses = intersection(clauses, grant.conditions[i]);
    std::ranges::move(difference(std::move(clauses), grant.exclusions), std::back_inserter(all));
  }
  return all;
}

Grants without_repeats(Grants grants) {
  std::ranges::stable_sort(grants, {}, [](const Grant& grant) { return grant.exclusions.size(); });
  // The exclusions of the grants that are kept, by their conditions.
  std::map<std::vector<Texts>, std::vector<Texts>> kept;
  std::erase_if(grants, [&](const Grant& grant) {
    std::vector<Texts> conditions;
    std::ranges::transform(grant.conditions, std::back_inserter(conditions), texts_of);
    std::vector<Texts>& earlier = kept[conditions];
    const Texts own = texts_of(grant.exclusions);
    spend(20 * earlier.size() * (1 + own.size()));
    if (std::ranges::any_of(earlier, [&](const Texts& fewer) { return std::ranges::includes(own, fewer); }))
      return true;
    earlier.push_back(own);
    return false;
  });
  return grants;
}

Clauses shared_exclusions(const Grants& grants, const Grants& others) {
  std::vector<std::pair<const Grant*, Texts>> limited;
  for (const Grants* list : {&grants, &others}) {
    for (const Grant& grant : *list) limited.emplace_back(&grant, texts_of(grant.exclusions));
  }
  Clauses shared;
  Texts tried;
  for (const Grant& grant : grants) {
    for (const Clause& exclusion : grant.exclusions) {
      const std::string text = exclusion.text();
      const auto is_unharmed = [&](const auto& each) {
        spend(50);
        return each.second.contains(text) || !may_overlap(*each.first, exclusion);
      };
      if (tried.insert(text).second && std::ranges::all_of(limited, is_unharmed)) shared.push_back(exclusion);
    }
  }
  return shared;
}

void drop_exclusions(Grants& grants, const Clauses& exclusions) {
  const Texts texts = texts_of(exclusions);
  for (Grant& grant : grants)
    std::erase_if(grant.exclusions, [&](const Clause& clause) { return texts.contains(clause.text()); });
}

void drop_implied_conditions(Grants& grants, const Grants& implied) {
  for (Grant& grant : grants) {
    if (grant.conditions.size() < 2) continue;
    const Texts last = texts_of(grant.conditions.back());
    const auto is_last = [&](const Grant& other) {
      spend(other.conditions.size() == 1 ? 200 * other.conditions.front().size() : 5);
      return other.conditions.size() == 1 && texts_of(other.conditions.front()) == last;
    };
    if (std::ranges::any_of(implied, is_last)) grant.conditions.pop_back();
  }
}

}  // namespace dshc::sbpl
