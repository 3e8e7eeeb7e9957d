#include "compiler/files/link_closure.hpp"

#include <algorithm>

#include "compiler/sets/solver.hpp"

namespace dshc {
namespace {

/// The standard library's write denies name directories such as /usr/bin, which are full of links.
bool is_worth_a_look(const Term& term) {
  return !term.item->span.standard() || (!term.rule->allows && term.rule->axis == Axis::kRead);
}

}  // namespace

struct LinkClosure::Place {
  Group* group;
  std::size_t index;
  /// The term as the policy wrote it.
  std::size_t origin;
  [[nodiscard]] const Term& term() const { return (*group)[index]; }
};

/// Terms share patterns, and each is searched for once.
struct LinkClosure::Distinct {
  Patterns patterns;
  std::vector<std::vector<Place>> users;
  std::unordered_map<const Pattern*, std::size_t> numbers;

  std::vector<Place>& add(const Pattern& pattern) {
    const auto [entry, fresh] = numbers.emplace(&pattern, patterns.size());
    if (fresh) {
      patterns.push_back(&pattern);
      users.emplace_back();
    }
    return users[entry->second];
  }
};

void LinkClosure::run(const std::vector<Group*>& groups, bool exceptions, WalkResult& found) {
  std::vector<Place> fresh;
  for (Group* group : groups) {
    for (std::size_t index = 0; index < group->size(); ++index) fresh.push_back({group, index, index});
  }
  while (!fresh.empty()) {
    Distinct distinct;
    options_.look_inside.clear();
    for (const Place& place : fresh) {
      distinct.add(place.term().head.pattern()).push_back(place);
      if (thorough_.contains(place.group) && is_worth_a_look(place.term())) {
        options_.look_inside.insert(distinct.numbers.at(&place.term().head.pattern()));
      }
      if (exceptions) place.term().except.for_each_pattern([&](const Pattern& p, bool) { distinct.add(p); });
    }
    WalkResult round = walk_patterns(files_, distinct.patterns, options_);
    fresh.clear();
    for (const auto& [link, numbers] : round.links) {
      const auto target = files_.resolve(link);
      if (!target) continue;
      for (const std::size_t number : numbers) {
        for (const Place& place : distinct.users[number]) cross(place, link, *target, fresh);
      }
    }
    found.matches.merge(round.matches);
    found.missing.merge(round.missing);
    found.unreadable.merge(round.unreadable);
  }
}

void LinkClosure::cross(const Place& place, const std::string& link, const FileSystem::Resolved& target,
                        std::vector<Place>& fresh) {
  const Term term = place.term();
  const Set written = (*place.group)[place.origin].set;
  std::vector<Set>& known = derived_[{place.group, place.origin}];
  const Set except = term.except.moved(link, target.path);
  for (Set& head : term.head.moved(link, target.path).members()) {
    Term moved(*term.rule, *term.item, std::move(head), except);
    // Links within a tree that `**` covers anyway are common, and add nothing. A literal's link is
    // still offered to `follow_`, which may want to recreate it.
    const bool adds = std::ranges::count(known, moved.set) == 0 && !is_subset(moved.set, written);
    if ((!adds && !moved.head.pattern().is_literal()) || !follow_(target, moved) || !adds) continue;
    known.push_back(moved.set);
    fresh.push_back({place.group, place.group->size(), place.origin});
    place.group->push_back(std::move(moved));
  }
}

}  // namespace dshc
