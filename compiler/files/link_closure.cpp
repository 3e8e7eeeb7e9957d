#include "compiler/files/link_closure.hpp"

#include <algorithm>

#include "compiler/files/exemptions.hpp"
#include "compiler/sets/solver.hpp"

namespace dshc {
namespace {

/// A quick test that `set` has the same relative paths beneath the directories `a` and `b`, so that a link
/// from one to the other adds nothing. That holds if each pattern is either unrelated to both, or starts
/// above both with a `**` whose next segment matches no name on the way to them. It spares the solver for
/// most links in a project, which may have thousands.
bool is_alike_beneath(const Set& set, std::string_view a, std::string_view b) {
  if (set.is_nothing()) return true;
  if (set.kind() != Set::Kind::kPattern)
    return std::ranges::all_of(set.operands(),
                               [&](const Set& operand) { return is_alike_beneath(operand, a, b); });
  const Pattern& pattern = set.pattern();
  const auto is_apart = [&](std::string_view path) {
    return !is_within(path, pattern.base()) && !is_within(pattern.base(), path);
  };
  const auto is_not_past_deep = [&](std::string_view path) {
    return is_within(path, pattern.base()) && !pattern.is_literal() && pattern.tail().front().is_deep() &&
           path.find(pattern.tail()[1].text(), pattern.base().size()) == std::string_view::npos;
  };
  return pattern.folding() == Folding::kNone &&
         ((is_apart(a) && is_apart(b)) || (is_not_past_deep(a) && is_not_past_deep(b)));
}

}  // namespace

bool looks_inside(const Term& term) {
  return !term.item->span.standard() || (!term.rule->allows && term.rule->axis == Axis::kRead);
}

std::vector<Term> exceptions_as_terms(const Term& allow) {
  std::vector<Term> terms;
  for (const Set& member : allow.except.members()) {
    if (member.kind() == Set::Kind::kPattern) {
      terms.emplace_back(*allow.rule, *allow.item, member, Set());
      continue;
    }
    for (const Set& head : member.operands()[0].members())
      terms.emplace_back(*allow.rule, *allow.item, head, member.operands()[1]);
  }
  return terms;
}

/// Refers to a term by index, because adding terms to its group invalidates pointers.
struct LinkClosure::TermRef {
  Group* group;
  std::size_t index;
  /// The index of the term, as the policy wrote it, from which this one was derived.
  std::size_t origin;
  [[nodiscard]] const Term& term() const { return (*group)[index]; }
};

/// Numbers the distinct patterns for one walk, so that a pattern which several terms share is
/// searched for once.
struct LinkClosure::PatternTable {
  Patterns patterns;
  /// For each pattern's number, the terms whose head is that pattern.
  std::vector<std::vector<TermRef>> users;
  std::unordered_map<const Pattern*, std::size_t> numbers;

  /// Adds `pattern` if it is new, and returns its list of terms.
  std::vector<TermRef>& add(const Pattern& pattern) {
    const auto [entry, fresh] = numbers.emplace(&pattern, patterns.size());
    if (fresh) {
      patterns.push_back(&pattern);
      users.emplace_back();
    }
    return users[entry->second];
  }
};

void LinkClosure::run(const std::vector<Group*>& groups, bool exceptions, WalkResult& found) {
  std::vector<TermRef> fresh;
  for (Group* group : groups) {
    for (std::size_t index = closed_sizes_[group]; index < group->size(); ++index)
      fresh.push_back({group, index, index});
  }
  while (!fresh.empty()) {
    add_aliases(fresh);
    fresh = search(fresh, exceptions, found);
  }
  for (const Group* group : groups) closed_sizes_[group] = group->size();
}

/// Appends a copy of each `fresh` term for each other name that a bind mount gives its paths. The copies are
/// not copied again: every pair of names has an alias of its own, and a directory that is mounted inside
/// itself would yield copies for ever.
void LinkClosure::add_aliases(std::vector<TermRef>& fresh) {
  const std::vector<TermRef> originals = fresh;
  for (const auto& [from, to] : aliases_) {
    for (const TermRef& place : originals) follow_link(place, from, {to, {}, {}}, fresh);
  }
}

std::vector<LinkClosure::TermRef> LinkClosure::search(const std::vector<TermRef>& terms, bool exceptions,
                                                      WalkResult& found) {
  PatternTable table;
  Exemptions exemptions;
  WalkOptions options = options_;
  options.worth_entering = [&](const std::string& directory) {
    return (!options_.worth_entering || options_.worth_entering(directory)) && !exemptions.cover(directory);
  };
  for (const TermRef& place : terms) {
    const Term& term = place.term();
    table.add(term.head.pattern()).push_back(place);
    exemptions.add(term, needed_in_[place.group]);
    if (look_inside_groups_.contains(place.group) && looks_inside(term))
      options.look_inside.insert(table.numbers.at(&term.head.pattern()));
    if (exceptions) term.except.for_each_pattern([&](const Pattern& p, bool) { table.add(p); });
  }
  WalkResult round = walk_patterns(files_, table.patterns, options);
  std::vector<TermRef> fresh;
  for (const auto& [link, numbers] : round.links) {
    const auto target = files_.resolve(link);
    if (!target) continue;
    for (const std::size_t number : numbers) {
      for (const TermRef& place : table.users[number]) follow_link(place, link, *target, fresh);
    }
  }
  found.matches.merge(round.matches);
  found.missing.merge(round.missing);
  found.unreadable.merge(round.unreadable);
  return fresh;
}

/// Moves the term at `place` from `link` to the link's target. Each resulting term that is new and that
/// `follow_` permits is added to the group, and to `fresh` for the next round.
void LinkClosure::follow_link(const TermRef& place, const std::string& link,
                              const FileSystem::Resolved& target, std::vector<TermRef>& fresh) {
  if (is_alike_beneath(place.term().set, link, target.path)) return;
  const std::vector<Set> heads = place.term().head.moved(link, target.path).members();
  if (heads.empty()) return;
  const Term term = place.term();
  const Set written = (*place.group)[place.origin].set;
  std::vector<Set>& known = derived_[{place.group, place.origin}];
  const Set except = term.except.moved(link, target.path);
  for (const Set& head : heads) {
    Term moved(*term.rule, *term.item, head, except);
    // A moved term adds nothing if it was derived before or the original term covers it, as is common for a
    // link within a tree that `**` covers. A literal term is passed to `follow_` even then, because the
    // caller records such links in order to recreate or protect them.
    const bool adds = std::ranges::count(known, moved.set) == 0 && !is_subset(moved.set, written);
    if ((!adds && !moved.head.pattern().is_literal()) || !follow_(target, moved) || !adds) continue;
    known.push_back(moved.set);
    fresh.push_back({place.group, place.group->size(), place.origin});
    place.group->push_back(std::move(moved));
  }
}

}  // namespace dshc
