// Sets of subjects, as expressions over patterns.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "compiler/sets/path_index.hpp"
#include "compiler/sets/pattern.hpp"
#include "grammar/support/error.hpp"

namespace dshc {

/// Immutable, and cheap to copy. The operators drop empty operands and flatten unions, and simplify
/// nothing else: an expression stays right if its symbolic directories later turn out to overlap.
class Set {
 public:
  enum class Kind { kEmpty, kPattern, kUnion, kIntersection, kDifference };

  Set() = default;
  explicit Set(Pattern&& pattern);
  explicit Set(const Pattern& pattern) : Set(Pattern(pattern)) {}
  static Set of(const std::vector<Set>& members);
  /// The path and everything beneath it.
  static Set beneath(std::string_view path, Folding folding = Folding::kNone);
  static Set exactly(std::string_view path, Folding folding = Folding::kNone);

  friend Set operator|(const Set& a, const Set& b) {
    return a.is_nothing() ? b : b.is_nothing() ? a : of({a, b});
  }
  friend Set operator&(const Set& a, const Set& b);
  friend Set operator-(const Set& a, const Set& b);

  [[nodiscard]] Kind kind() const;
  /// True only of the empty expression; whether another one is empty is a question for the Solver.
  [[nodiscard]] bool is_nothing() const { return node_ == nullptr; }
  [[nodiscard]] const Pattern& pattern() const;
  /// A union's members, or the two sides of an intersection or difference.
  [[nodiscard]] const std::vector<Set>& operands() const;
  /// A union's members; any other set is its own only member, and the empty one has none.
  [[nodiscard]] std::vector<Set> members() const;
  /// The same, with `a - x` and `b - x` joined into `(a | b) - x`, for writing exceptions out only once.
  [[nodiscard]] std::vector<Set> grouped_members() const;
  /// A folded path that everything in the set is within; "" for the root.
  [[nodiscard]] std::string_view base() const;
  [[nodiscard]] Folding folding() const;

  /// The plain matcher.
  [[nodiscard]] bool contains(std::string_view subject) const;
  [[nodiscard]] bool contains_folded(std::string_view subject) const;

  /// The members of a union that may hold `subject`, which is folded.
  [[nodiscard]] std::vector<const Set*> members_above(std::string_view subject) const;
  /// The members of a union that may hold something within `base`.
  [[nodiscard]] std::vector<const Set*> members_overlapping(std::string_view base) const;
  /// Whether a union has a member equal to `set`.
  [[nodiscard]] bool has_member(const Set& set) const;

  /// Visits each pattern; `adds` is false for one that is subtracted an odd number of times.
  void for_each_pattern(const std::function<void(const Pattern&, bool adds)>& visit, bool adds = true) const;
  /// The set that holds `to` + x exactly where this one holds `from` + x.
  [[nodiscard]] Set moved(std::string_view from, std::string_view to) const;

  /// Compares expressions: equal ones are the same set, but not the other way round.
  bool operator==(const Set& other) const;

 private:
  struct Node;
  struct PatternNode;
  struct UnionNode;

  Set(Kind kind, std::vector<Set> operands, std::string_view base);
  [[nodiscard]] Set moved(std::string_view folded, std::string_view from, std::string_view to) const;
  /// Of a union's members.
  [[nodiscard]] const PathIndex& index() const;
  [[nodiscard]] std::size_t hash() const;
  [[nodiscard]] std::vector<const Set*> numbered(const std::vector<std::size_t>& numbers) const;

  std::shared_ptr<const Node> node_;
};

/// Nodes are many, so a pattern and a union each have a type of their own for what only they need.
struct Set::Node {
  Kind kind;
  Folding folding;
  /// Points into a pattern that this node keeps alive.
  std::string_view base;
  std::vector<Set> operands{};
  /// 0 until it is needed.
  mutable std::size_t hash = 0;
};

struct Set::PatternNode : Node {
  Pattern pattern;

  explicit PatternNode(Pattern&& own) : Node{Kind::kPattern, own.folding(), {}}, pattern(std::move(own)) {
    base = pattern.folded_base();
  }
};

inline Set::Kind Set::kind() const { return node_ ? node_->kind : Kind::kEmpty; }
inline const std::vector<Set>& Set::operands() const { return node_->operands; }
inline std::string_view Set::base() const { return node_ ? node_->base : ""; }
inline Folding Set::folding() const { return node_ ? node_->folding : Folding::kNone; }

inline const Pattern& Set::pattern() const {
  if (kind() != Kind::kPattern) throw InternalError("this set is not a pattern");
  return static_cast<const PatternNode&>(*node_).pattern;
}

}  // namespace dshc
