// Reduces a question about an expression to small searches over a few patterns each.
//
// A branch holds patterns that the subject is in, patterns that it is not in, and goals not yet taken
// apart. It searches with the patterns alone and tries the candidate on the goals. Only a goal that the
// candidate fails is expanded: "not in this union" contributes the one member that refutes the candidate,
// and "in this union" splits into a branch for each member that could apply. So a proof touches only the
// rules that it depends on, and no automaton is ever built for a whole policy.
#include "compiler/sets/solver.hpp"

#include <algorithm>

#include "compiler/sets/path.hpp"

namespace dshc {
namespace {

struct Goal {
  const Set* set;
  bool in;
};

struct Branch {
  Patterns in;
  Patterns out;
  std::vector<Goal> goals;
  /// Compound members of unions that have been made goals of their own.
  std::vector<const Set*> expanded;
  /// Every subject of this branch is within this path.
  std::string_view base;
  /// The shortest subject that `in` and `out` allow, once known.
  std::optional<std::string> candidate;
  /// One of `in` is a single subject, so there is no other candidate.
  bool pinned = false;

  /// Returns false if that plainly leaves nothing.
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
      pinned |= inside && pattern.is_literal() && pattern.reach() == Reach::kExact;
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

  /// Whether the subject is already known to be outside `member`, going by its expression alone.
  [[nodiscard]] bool excludes(const Set& member) const {
    if (member.kind() == Set::Kind::kPattern &&
        std::ranges::any_of(out, [&](const Pattern* pattern) { return *pattern == member.pattern(); })) {
      return true;
    }
    return std::ranges::any_of(goals, [&](const Goal& goal) {
      return !goal.in &&
             (goal.set->kind() == Set::Kind::kUnion ? goal.set->has_member(member) : *goal.set == member);
    });
  }

  /// The candidate with its components in the case that the patterns spell them in.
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

class Question {
 public:
  std::optional<std::string> solve(Branch branch, std::size_t depth) {
    // Branches recurse, and a stack is a budget too.
    constexpr std::size_t kDeepest = 2000;
    if (depth > kDeepest) throw out_of_budget(branch.in, branch.out);
    for (;;) {
      spend(branch, 1 + (branch.out.size() + branch.goals.size()) / 8);
      if (!branch.candidate && !search(branch)) return std::nullopt;
      const Set* refuter = find_refuter(branch);
      if (refuter == nullptr) return split(std::move(branch), depth);
      if (refuter->kind() != Set::Kind::kPattern) branch.expanded.push_back(refuter);
      if (!branch.assume(*refuter, false)) return std::nullopt;
    }
  }

 private:
  bool search(Branch& branch) {
    const auto covers_base = [&](const Pattern* pattern) { return pattern->matches(branch.base); };
    // With no pattern to be in, the branch is about to be split, and any candidate will do.
    if (branch.in.empty() ||
        (std::ranges::all_of(branch.in, covers_base) && std::ranges::none_of(branch.out, covers_base))) {
      branch.candidate = branch.base.empty() ? "/" : branch.base;
    } else if (!branch.pinned) {
      branch.candidate = shortest_path(branch.in, branch.out, budget_);
    }
    return branch.candidate.has_value();
  }

  /// A member that holds the candidate, of a union that the subject must stay out of.
  const Set* find_refuter(const Branch& branch) {
    // A candidate outside the base fails a goal that has to be split first.
    if (branch.in.empty() || !is_within(branch.candidate.value(), branch.base)) return nullptr;
    const Set* compound = nullptr;
    for (const Goal& goal : branch.goals) {
      if (goal.in || goal.set->kind() != Set::Kind::kUnion) continue;
      const auto members = goal.set->members_above(branch.candidate.value());
      spend(branch, members.size() / 32);
      for (const Set* member : members) {
        if (!member->contains_folded(branch.candidate.value())) continue;
        if (member->kind() == Set::Kind::kPattern) return member;
        if (compound == nullptr && std::ranges::count(branch.expanded, member) == 0) compound = member;
      }
    }
    return compound;
  }

  /// The ways to meet a goal.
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

  /// Tries each way to meet the failed goal that has the fewest.
  std::optional<std::string> split(Branch branch, std::size_t depth) {
    auto chosen = branch.goals.end();
    std::vector<Goal> ways;
    for (auto goal = branch.goals.begin(); goal != branch.goals.end(); ++goal) {
      if (!goal->in && goal->set->kind() == Set::Kind::kUnion) continue;
      if (!branch.in.empty() && goal->set->contains_folded(branch.candidate.value()) == goal->in) continue;
      if (branch.pinned) return std::nullopt;
      std::vector<Goal> these = options(branch, *goal);
      spend(branch, these.size() / 8);
      if (chosen != branch.goals.end() && these.size() >= ways.size()) continue;
      chosen = goal;
      ways = std::move(these);
    }
    if (chosen == branch.goals.end()) return branch.respelled();
    branch.goals.erase(chosen);
    if (branch.in.empty()) branch.candidate.reset();
    for (const Goal& way : ways) {
      Branch next = branch;
      if (!next.assume(*way.set, way.in)) continue;
      if (auto witness = solve(std::move(next), depth + 1)) return witness;
    }
    return std::nullopt;
  }

  void spend(const Branch& branch, std::size_t work) {
    if (work > budget_) throw out_of_budget(branch.in, branch.out);
    budget_ -= work;
  }

  std::size_t budget_ = kStepsPerQuestion;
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
