// Reduces a question about a set expression to small searches (search.hpp) over a few patterns each.
//
// The solver explores cases, called branches, depth first. A branch holds patterns that the subject must be
// in, patterns that it must not be in, and goals: constraints on compound expressions that have not been
// broken down into patterns yet. The solver searches with the patterns alone, and tests the resulting
// candidate against the goals. If the candidate meets every goal, it is the witness.
//
// Only a goal that the candidate fails is expanded. "Not in this union" adds the one member that contains the
// candidate to the constraints, and the search is repeated. "In this union" splits the branch into one branch
// for each member that could apply. So a proof touches only the rules that it depends on, and no automaton is
// ever built for a whole policy.
#include "compiler/sets/solver.hpp"

#include <algorithm>

#include "compiler/sets/path.hpp"

namespace dshc {
namespace {

/// The constraint that the subject is in `set` or, if `in` is false, is not in `set`.
struct Goal {
  const Set* set;
  bool in;
};

struct Branch {
  Patterns in;
  Patterns out;
  std::vector<Goal> goals;
  /// The members of unions that refuted a candidate and, not being patterns, were added as goals of their
  /// own. They are recorded so that none is added twice.
  std::vector<const Set*> expanded;
  /// Every subject of this branch is within this path.
  std::string_view base;
  /// The shortest subject that `in` and `out` allow, once known.
  std::optional<std::string> candidate;
  /// Whether a pattern of `in` covers just one subject. If that subject fails, the branch has no other.
  bool single_subject = false;

  /// Adds the constraint that the subject is in `set` or, if `inside` is false, is not in `set`. Returns
  /// false if it is clear without a search that no subject can meet the branch's constraints.
  bool assume(const Set& set, bool inside) {
    if (set.is_nothing()) return !inside;
    if (!is_within(base, set.base())) {
      if (!is_within(set.base(), base)) return !inside;
      if (inside) base = set.base();
    }
    if (set.kind() == Set::Kind::kPattern) {
      const Pattern& pattern = set.pattern();
      const auto takes_all = [&](const Pattern* each) {
        return each->reach() == Reach::kBeneath && each->matches(base);
      };
      if (inside ? std::ranges::any_of(out, takes_all) : takes_all(&pattern)) return false;
      single_subject |= inside && pattern.is_literal() && pattern.reach() == Reach::kExact;
      (inside ? in : out).push_back(&pattern);
      if (candidate && pattern.matches(*candidate) != inside) candidate.reset();
      return true;
    }
    if (inside && set.kind() != Set::Kind::kUnion) {
      return assume(set.operands()[0], true) &&
             assume(set.operands()[1], set.kind() == Set::Kind::kIntersection);
    }
    goals.push_back({&set, inside});
    return true;
  }

  /// Whether the branch already requires the subject to be outside `member`. This only compares expressions,
  /// so it can miss an exclusion that follows from what the patterns mean.
  [[nodiscard]] bool excludes(const Set& member) const {
    spend(4 * (out.size() + goals.size()));
    if (member.kind() == Set::Kind::kPattern &&
        std::ranges::any_of(out, [&](const Pattern* pattern) { return *pattern == member.pattern(); })) {
      return true;
    }
    return std::ranges::any_of(goals, [&](const Goal& goal) {
      return !goal.in &&
             (goal.set->kind() == Set::Kind::kUnion ? goal.set->has_member(member) : *goal.set == member);
    });
  }

  /// Returns the candidate, which is folded, with each component restored to the spelling that an `in`
  /// pattern uses for it. A witness then shows names in the case in which the policy wrote them.
  [[nodiscard]] std::string respelled() const {
    if (in.empty() || in.front()->folding() == Folding::kNone || candidate == "/") return candidate.value();
    std::vector<std::string_view> spellings;
    for (const Pattern* pattern : in) {
      const auto names = components_of(pattern->base());
      spellings.insert(spellings.end(), names.begin(), names.end());
      for (const Segment& segment : pattern->tail()) spellings.emplace_back(segment.text());
    }
    std::string subject;
    for (const std::string_view name : components_of(candidate.value())) {
      const auto spelled = std::ranges::find_if(spellings, [&](std::string_view spelling) {
        return fold(spelling, in.front()->folding()) == name;
      });
      subject = child_of(subject, spelled == spellings.end() ? name : *spelled);
    }
    return subject;
  }
};

/// One call of find_witness(), with the budget that all its branches share.
class Question {
 public:
  /// Returns a subject that meets all the constraints of `branch`, or nullopt if there is none.
  std::optional<std::string> solve(Branch branch, std::size_t depth) {
    // Each split recurses, so limit the depth to avoid overflowing the stack.
    constexpr std::size_t kDeepest = 2000;
    if (depth > kDeepest) throw out_of_budget(branch.in, branch.out);
    for (;;) {
      charge(branch, 1 + (branch.out.size() + branch.goals.size()) / 8);
      if (!branch.candidate && !search(branch)) return std::nullopt;
      const Set* refuter = find_refuting_member(branch);
      if (refuter == nullptr) return split(std::move(branch), depth);
      if (refuter->kind() != Set::Kind::kPattern) branch.expanded.push_back(refuter);
      if (!branch.assume(*refuter, false)) return std::nullopt;
    }
  }

 private:
  /// Finds a candidate that satisfies the branch's patterns, ignoring its goals. Returns false if
  /// there is none.
  bool search(Branch& branch) {
    const auto covers_base = [&](const Pattern* pattern) { return pattern->matches(branch.base); };
    // Use the branch's base as the candidate if it satisfies the patterns. Use it also if there is no `in`
    // pattern yet: such a branch is about to be split, so its candidate does not matter.
    if (branch.in.empty() ||
        (std::ranges::all_of(branch.in, covers_base) && std::ranges::none_of(branch.out, covers_base))) {
      branch.candidate = branch.base.empty() ? "/" : branch.base;
    } else if (!branch.single_subject) {
      branch.candidate = shortest_path(branch.in, branch.out, budget_);
    }
    return branch.candidate.has_value();
  }

  /// Looks through the unions that the subject must stay out of for a member that contains the candidate, and
  /// so refutes it. Prefers a pattern to a compound member. Returns null if it finds no member to add.
  const Set* find_refuting_member(const Branch& branch) {
    // A candidate outside the branch's base fails an "in this union" goal. Leave it to split() to expand
    // that goal first.
    if (branch.in.empty() || !is_within(branch.candidate.value(), branch.base)) return nullptr;
    const Set* compound = nullptr;
    for (const Goal& goal : branch.goals) {
      if (goal.in || goal.set->kind() != Set::Kind::kUnion) continue;
      const auto members = goal.set->members_above(branch.candidate.value());
      charge(branch, members.size() / 32);
      for (const Set* member : members) {
        if (!member->contains_folded(branch.candidate.value())) continue;
        if (member->kind() == Set::Kind::kPattern) return member;
        if (compound == nullptr && std::ranges::count(branch.expanded, member) == 0) compound = member;
      }
    }
    return compound;
  }

  /// Returns the alternative constraints, any one of which meets `goal`. A subject is outside `a & b` if it
  /// is outside `a` or outside `b`. It is outside `a - b` if it is outside `a` or in `b`. It is in a union if
  /// it is in a member, and members that the branch already rules out are skipped.
  static std::vector<Goal> options(const Branch& branch, const Goal& goal) {
    const std::vector<Set>& sides = goal.set->operands();
    if (!goal.in)
      return {{&sides.front(), false}, {&sides.back(), goal.set->kind() == Set::Kind::kDifference}};
    const std::vector<const Set*> candidates = goal.set->members_overlapping(branch.base);
    std::vector<Goal> members;
    members.reserve(candidates.size());
    for (const Set* member : candidates) {
      if (!branch.excludes(*member)) members.push_back({member, true});
    }
    return members;
  }

  /// Among the goals that the candidate fails, picks the goal with the fewest alternatives, and solves a
  /// branch for each alternative until one has a witness. If the candidate fails no goal, returns the
  /// candidate. Goals of the form "not in this union" are left to find_refuting_member().
  std::optional<std::string> split(Branch branch, std::size_t depth) {
    auto chosen = branch.goals.end();
    std::vector<Goal> ways;
    for (auto goal = branch.goals.begin(); goal != branch.goals.end(); ++goal) {
      if (!goal->in && goal->set->kind() == Set::Kind::kUnion) continue;
      if (!branch.in.empty() && goal->set->contains_folded(branch.candidate.value()) == goal->in) continue;
      if (branch.single_subject) return std::nullopt;
      std::vector<Goal> these = options(branch, *goal);
      charge(branch, these.size() / 8);
      if (chosen != branch.goals.end() && these.size() >= ways.size()) continue;
      chosen = goal;
      ways = std::move(these);
    }
    if (chosen == branch.goals.end()) return branch.respelled();
    branch.goals.erase(chosen);
    if (branch.in.empty()) branch.candidate.reset();
    for (const Goal& way : ways) {
      spend(50 + branch.in.size() + branch.out.size() + branch.goals.size());
      Branch next = branch;
      if (!next.assume(*way.set, way.in)) continue;
      if (auto witness = solve(std::move(next), depth + 1)) return witness;
    }
    return std::nullopt;
  }

  void charge(const Branch& branch, std::size_t work) {
    if (work > budget_) throw out_of_budget(branch.in, branch.out);
    budget_ -= work;
    spend(kStepsPerUnit * work);
  }

  std::size_t budget_ = kUnitsPerQuestion;
};

}  // namespace

std::optional<std::string> find_witness(const Set& set) {
  Branch root;
  if (!root.assume(set, true)) return std::nullopt;
  auto witness = Question().solve(std::move(root), 0);
  if (witness && !set.contains(*witness)) throw InternalError("a witness did not replay");
  return witness;
}

}  // namespace dshc
