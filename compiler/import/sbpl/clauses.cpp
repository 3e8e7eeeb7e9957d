#include "compiler/import/sbpl/clauses.hpp"

#include "compiler/import/paths.hpp"
#include "compiler/sets/intersection.hpp"
#include "compiler/sets/path.hpp"
#include "compiler/sets/solver.hpp"

namespace dshc::sbpl {
namespace {

/// How many more clauses a result may have than its operands.
constexpr std::size_t kMostNewClauses = 1000;

/// Whether both atoms start at the same parameter, or both at none. Always true for atoms that are not paths.
bool have_same_root(const Atom& a, const Atom& b) {
  return !a.is_path || import::root_of(a.set.pattern()) == import::root_of(b.set.pattern());
}

/// Whether the atoms start at different roots, of which one could turn out to hold the other. A parameter's
/// directory is assumed not to overlap a system directory such as /usr.
bool depends_on_layout(const Atom& a, const Atom& b) {
  const auto is_system_path = [](const Atom& atom) {
    return std::ranges::any_of(std::array{"/usr", "/bin", "/sbin", "/system/library", "/library", "/dev",
                                          "/private/etc", "/private/var/run"},
                               [&](const char* top) { return is_within(atom.set.base(), top); });
  };
  return !have_same_root(a, b) && !is_system_path(a) && !is_system_path(b);
}

// is_inside() and meet() compare the literal bases first. That settles most pairs of a long list without the
// solver.

bool is_inside(const Atom& part, const Atom& whole) {
  spend(6);
  return is_within(part.set.base(), whole.set.base()) && is_subset(part.set, whole.set);
}

bool meet(const Atom& a, const Atom& b) {
  spend(100);
  return (is_within(a.set.base(), b.set.base()) || is_within(b.set.base(), a.set.base())) &&
         overlap(a.set, b.set);
}

bool may_overlap(const Atom& a, const Atom& b) { return meet(a, b) || depends_on_layout(a, b); }

/// The atom's pattern with its names folded as macOS folds them. A parameter's placeholder directory is not
/// folded, so that it can still be recognised.
Pattern folded_pattern(const Atom& atom) {
  const Pattern& pattern = atom.set.pattern();
  const std::string root = import::root_directory_of(pattern);
  return {root + fold(pattern.base().substr(root.size()), pattern.folding()), pattern.folded_tail(),
          Reach::kBeneath};
}

/// The intersection of two atoms, as a union of atoms. Throws BadDocument if no items can express it.
std::vector<Atom> common(const Atom& a, const Atom& b) {
  if (a.entry.text == "any" || is_inside(b, a))
    return {b.entry.text == "any" && b.entry.span.source == nullptr ? a : b};
  if (is_inside(a, b)) return {a};
  if (!have_same_root(a, b) && (import::lies_in(a.entry, b.entry) || import::lies_in(b.entry, a.entry)))
    return {import::lies_in(a.entry, b.entry) ? a : b};
  if (!meet(a, b)) return {};
  const auto patterns = a.is_path ? common_patterns(folded_pattern(a), folded_pattern(b)) : std::nullopt;
  if (!patterns)
    import::Draft::refuse(b.entry.span, "a policy cannot name what this filter and another have in common");
  std::vector<Atom> parts;
  const Atom& glob = a.set.pattern().is_literal() ? b : a;
  for (const Pattern& part : *patterns) parts.push_back(path_atom(part, glob.entry.span));
  return parts;
}

/// Adds `clause` to `into` with `excepts` as further exceptions, leaving out those that cannot overlap its
/// head. Adds nothing if one of the exceptions covers the whole head. Throws BadDocument if `into` has `most`
/// already.
void add(Clauses& into, Clause clause, const std::vector<Atom>& excepts, std::size_t most) {
  const Atom& head = clause.head;
  for (const Atom& except : excepts) {
    spend(40 + 5 * clause.excepts.size());
    if (is_inside(head, except)) return;
    const auto same = [&](const Atom& other) { return other.entry.text == except.entry.text; };
    if (std::ranges::none_of(clause.excepts, same) && may_overlap(head, except))
      clause.excepts.push_back(except);
  }
  if (into.size() == most)
    throw BadDocument{head.entry.span, "these filters combine into more than the limit of 1000 rules",
                      "simplify them", Code::kLimitExceeded};
  into.push_back(std::move(clause));
}

}  // namespace

Atom path_atom(const Pattern& pattern, const Span& span) {
  return {{import::text_of(pattern), span},
          Set(Pattern(pattern.base(), pattern.tail(), pattern.reach(), Folding::kCaseAndForm)),
          true};
}

std::string Clause::text() const {
  std::string result = head.entry.text;
  for (const Atom& except : excepts) result += '\n' + except.entry.text;
  return result;
}

bool may_overlap(const Clause& a, const Clause& b) {
  // The root holds every parameter's directory already, so for that the solver's answer is complete.
  const bool has_root = a.head.entry.text == "any" || b.head.entry.text == "any";
  return (!has_root && depends_on_layout(a.head, b.head)) ||
         (meet(a.head, b.head) && overlap(set_of(Clauses{a}), set_of(Clauses{b})));
}

Set set_of(const Clauses& clauses) {
  std::vector<Set> all;
  for (const Clause& clause : clauses) {
    spend(50);
    std::vector<Set> excepts;
    excepts.reserve(clause.excepts.size());
    for (const Atom& except : clause.excepts) excepts.push_back(except.set);
    all.push_back(clause.head.set - Set::of(excepts));
  }
  return Set::of(all);
}

Clauses intersection(const Clauses& a, const Clauses& b) {
  const std::size_t most = a.size() + b.size() + kMostNewClauses;
  std::set<std::string> texts;
  for (const Clause& right : b) texts.insert(right.text());
  Clauses result;
  for (const Clause& left : a) {
    if (texts.contains(left.text())) {
      add(result, left, {}, most);
      continue;
    }
    for (const Clause& right : b) {
      std::vector<Atom> excepts = left.excepts;
      excepts.insert(excepts.end(), right.excepts.begin(), right.excepts.end());
      for (const Atom& head : common(left.head, right.head)) add(result, {head}, excepts, most);
    }
  }
  return result;
}

Clauses difference(Clauses a, const Clauses& b) {
  const std::size_t most = a.size() + kMostNewClauses;
  for (const Clause& taken : b) {
    Clauses rest;
    for (Clause& clause : a) {
      // Subtracting (head - exceptions) removes the head but keeps whatever lies in the exceptions.
      for (const Atom& kept : may_overlap(clause.head, taken.head) ? taken.excepts : std::vector<Atom>{}) {
        for (const Atom& head : common(clause.head, kept)) add(rest, {head}, clause.excepts, most);
      }
      add(rest, std::move(clause), {taken.head}, most);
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
    return is_inside(small.head, large.head) && std::ranges::all_of(large.excepts, harmless) &&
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
