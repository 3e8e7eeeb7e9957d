#include "compiler/import/sbpl/clauses.hpp"

#include "compiler/import/paths.hpp"
#include "compiler/sets/solver.hpp"

namespace dshc::sbpl {
namespace {

constexpr std::size_t kMostClauses = 1000;

bool have_one_root(const Atom& a, const Atom& b) {
  return !a.is_path || import::root_of(a.set.pattern()) == import::root_of(b.set.pattern());
}

/// Whether a parameter's directory, wherever it turns out to be, could make the two meet.
bool may_meet(const Atom& a, const Atom& b) {
  if (overlap(a.set, b.set)) return true;
  const auto is_systems = [](const Atom& atom) {
    return std::ranges::any_of(
        std::array{"/usr", "/bin", "/sbin", "/System/Library", "/Library", "/dev", "/private/etc"},
        [&](const char* top) { return atom.entry.text.starts_with(top); });
  };
  return !have_one_root(a, b) && !is_systems(a) && !is_systems(b);
}

std::vector<Atom> common(const Atom& a, const Atom& b) {
  if (a.entry.text == "any" || is_subset(b.set, a.set))
    return {b.entry.text == "any" && b.entry.span.source == nullptr ? a : b};
  if (is_subset(a.set, b.set)) return {a};
  if (!have_one_root(a, b) && (import::lies_in(a.entry, b.entry) || import::lies_in(b.entry, a.entry)))
    return {import::lies_in(a.entry, b.entry) ? a : b};
  if (!overlap(a.set, b.set)) return {};
  if (!a.is_path || (!a.set.pattern().is_literal() && !b.set.pattern().is_literal()))
    import::Draft::refuse(b.entry.span, "a policy cannot name what this filter and another have in common");
  const Atom& tree = a.set.pattern().is_literal() ? a : b;
  const Atom& glob = a.set.pattern().is_literal() ? b : a;
  std::vector<Atom> parts;
  for (const Pattern& part :
       glob.set.pattern().moved(tree.set.pattern().base_path(), tree.set.pattern().base_path()))
    parts.push_back(path_atom(part, glob.entry.span));
  return parts;
}

/// Adds `clause`, less `excepts`, unless nothing is left.
void add(Clauses& into, Clause clause, const std::vector<Atom>& excepts) {
  const Atom& head = clause.head;
  for (const Atom& except : excepts) {
    if (is_subset(head.set, except.set)) return;
    const auto same = [&](const Atom& other) { return other.entry.text == except.entry.text; };
    if (std::ranges::none_of(clause.excepts, same) && may_meet(head, except))
      clause.excepts.push_back(except);
  }
  if (into.size() == kMostClauses)
    throw BadDocument{head.entry.span, "these filters combine into more than the limit of 1000 rules",
                      "simplify them", Code::kLimitExceeded};
  into.push_back(std::move(clause));
}

}  // namespace

Atom path_atom(const Pattern& pattern, const Span& span) {
  return {{import::text_of(pattern), span}, Set(pattern), true};
}

Set set_of(const Clauses& clauses) {
  std::vector<Set> all;
  for (const Clause& clause : clauses) {
    std::vector<Set> excepts;
    excepts.reserve(clause.excepts.size());
    for (const Atom& except : clause.excepts) excepts.push_back(except.set);
    all.push_back(clause.head.set - Set::of(excepts));
  }
  return Set::of(all);
}

Clauses intersection(const Clauses& a, const Clauses& b) {
  Clauses result;
  for (const Clause& left : a) {
    for (const Clause& right : b) {
      std::vector<Atom> excepts = left.excepts;
      excepts.insert(excepts.end(), right.excepts.begin(), right.excepts.end());
      for (const Atom& head : common(left.head, right.head)) add(result, {head}, excepts);
    }
  }
  return result;
}

Clauses difference(Clauses a, const Clauses& b) {
  for (const Clause& taken : b) {
    Clauses rest;
    for (Clause& clause : a) {
      // What the clause being taken excepts stays.
      for (const Atom& kept : may_meet(clause.head, taken.head) ? taken.excepts : std::vector<Atom>{}) {
        for (const Atom& head : common(clause.head, kept)) add(rest, {head}, clause.excepts);
      }
      add(rest, std::move(clause), {taken.head});
    }
    a = std::move(rest);
  }
  return a;
}

Clauses simplified(const Clauses& clauses) {
  Clauses kept;
  const auto covers = [](const Clause& large, const Clause& small) {
    // An exception under another root may come to lie in the smaller one.
    const auto harmless = [&](const Atom& except) {
      return have_one_root(except, small.head) || !may_meet(except, small.head) ||
             std::ranges::any_of(small.excepts,
                                 [&](const Atom& own) { return own.entry.text == except.entry.text; });
    };
    return is_subset(small.head.set, large.head.set) && std::ranges::all_of(large.excepts, harmless) &&
           is_subset(set_of({small}), set_of({large}));
  };
  for (const Clause& clause : clauses) {
    if (std::ranges::any_of(kept, [&](const Clause& other) { return covers(other, clause); })) continue;
    std::erase_if(kept, [&](const Clause& other) { return covers(clause, other); });
    kept.push_back(clause);
  }
  return kept;
}

}  // namespace dshc::sbpl
