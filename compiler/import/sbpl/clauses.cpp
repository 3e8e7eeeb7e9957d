#include "compiler/import/sbpl/clauses.hpp"

#include "compiler/import/paths.hpp"
#include "compiler/sets/solver.hpp"

namespace dshc::sbpl {
namespace {

constexpr std::size_t kMostClauses = 1000;

/// Whether both atoms start at the same parameter, or both at none. Always true for atoms that are not paths.
bool have_same_root(const Atom& a, const Atom& b) {
  return !a.is_path || import::root_of(a.set.pattern()) == import::root_of(b.set.pattern());
}

/// Whether the atoms overlap, or could overlap once the parameters have values. A parameter's directory is
/// assumed not to overlap a system directory such as /usr.
bool may_overlap(const Atom& a, const Atom& b) {
  if (overlap(a.set, b.set)) return true;
  const auto is_system_path = [](const Atom& atom) {
    return std::ranges::any_of(
        std::array{"/usr", "/bin", "/sbin", "/System/Library", "/Library", "/dev", "/private/etc"},
        [&](const char* top) { return atom.entry.text.starts_with(top); });
  };
  return !have_same_root(a, b) && !is_system_path(a) && !is_system_path(b);
}

/// The intersection of two atoms, as a union of atoms. Throws BadDocument if no items can express it, as for
/// two globs that partly overlap.
std::vector<Atom> common(const Atom& a, const Atom& b) {
  if (a.entry.text == "any" || is_subset(b.set, a.set))
    return {b.entry.text == "any" && b.entry.span.source == nullptr ? a : b};
  if (is_subset(a.set, b.set)) return {a};
  if (!have_same_root(a, b) && (import::lies_in(a.entry, b.entry) || import::lies_in(b.entry, a.entry)))
    return {import::lies_in(a.entry, b.entry) ? a : b};
  if (!overlap(a.set, b.set)) return {};
  if (!a.is_path || (!a.set.pattern().is_literal() && !b.set.pattern().is_literal()))
    import::Draft::refuse(b.entry.span, "a policy cannot name what this filter and another have in common");
  const Atom& tree = a.set.pattern().is_literal() ? a : b;
  const Atom& glob = a.set.pattern().is_literal() ? b : a;
  // Moving the glob from the literal directory to that same directory restricts it to the paths in there.
  std::vector<Atom> parts;
  for (const Pattern& part :
       glob.set.pattern().moved(tree.set.pattern().base_path(), tree.set.pattern().base_path()))
    parts.push_back(path_atom(part, glob.entry.span));
  return parts;
}

/// Adds `clause` to `into` with `excepts` as further exceptions, leaving out those that cannot overlap its
/// head. Adds nothing if one of the exceptions covers the whole head.
void add(Clauses& into, Clause clause, const std::vector<Atom>& excepts) {
  const Atom& head = clause.head;
  for (const Atom& except : excepts) {
    if (is_subset(head.set, except.set)) return;
    const auto same = [&](const Atom& other) { return other.entry.text == except.entry.text; };
    if (std::ranges::none_of(clause.excepts, same) && may_overlap(head, except))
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
      // Subtracting (head - exceptions) removes the head but keeps whatever lies in the exceptions.
      for (const Atom& kept : may_overlap(clause.head, taken.head) ? taken.excepts : std::vector<Atom>{}) {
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
    // An exception of `large` that starts at another root may turn out to lie in `small` once parameters have
    // values. In that case `large` covers `small` only if `small` has the same exception.
    const auto harmless = [&](const Atom& except) {
      return have_same_root(except, small.head) || !may_overlap(except, small.head) ||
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
