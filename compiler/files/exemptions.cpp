#include "compiler/files/exemptions.hpp"

#include "grammar/support/lists.hpp"

namespace dshc {
namespace {

/// Whether a pattern of `set` has a `**`.
bool descends(const Set& set) {
  bool found = false;
  set.for_each_pattern([&](const Pattern& pattern, bool /*adds*/) {
    found |= std::ranges::any_of(pattern.tail(), &Segment::is_deep);
  });
  return found;
}

/// False only if `set` has nothing at or beneath `directory`.
bool may_reach_into(const Set& set, const std::string& directory) {
  return !set.moved(directory, directory).is_nothing();
}

}  // namespace

void Exemptions::add(const Term& term, const std::optional<Set>& only_in) {
  if (!descends(term.set)) return;
  std::vector<Set> trees = term.except.members();
  std::erase_if(trees, [](const Set& member) {
    return member.kind() != Set::Kind::kPattern || member.pattern().reach() != Reach::kBeneath;
  });
  searches_.push_back({term.head, Set::of(trees), only_in});
  if (!trees.empty() && descends(term.head)) add_once(candidates_, searches_.back().excepted_trees);
}

bool Exemptions::cover(const std::string& directory) const {
  const auto holds = [&](const Set& trees) { return trees.contains(directory); };
  const auto is_needless = [&](const Search& search) {
    return holds(search.excepted_trees) || !may_reach_into(search.head, directory) ||
           (search.only_in && !may_reach_into(*search.only_in, directory));
  };
  return std::ranges::any_of(candidates_, holds) && std::ranges::all_of(searches_, is_needless);
}

}  // namespace dshc
