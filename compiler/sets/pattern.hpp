// A glob pattern over canonical paths (see path.hpp), and a simple matcher for it. The matcher is independent
// of the automata in search.cpp, so the solver uses it to double-check every witness.
#pragma once

#include <string>
#include <vector>

#include "compiler/sets/segment.hpp"
#include "grammar/diagnostics/source.hpp"

namespace dshc {

/// Whether a pattern covers only the paths that it matches, or also everything beneath those paths.
enum class Reach { kExact, kBeneath };

/// A pattern is stored in two parts: the base, which is its leading literal components, and the tail, which
/// is the rest. `/a/b/*.c/d` has the base `/a/b` and the tail `*.c`, `d`. If the pattern ignores case or
/// Unicode form, it also keeps a folded copy of both parts (see Folding), and matches with that copy.
class Pattern {
 public:
  /// Makes the pattern that consists of the literal path `base` followed by `segments`. A final `**` is
  /// dropped, and sets the reach to kBeneath. `origin` is the place of the policy item that the pattern comes
  /// from, for diagnostics to point at.
  Pattern(std::string_view base, const Segments& segments, Reach reach, Folding folding = Folding::kNone,
          Span origin = {});

  /// The literal components before the first wildcard, not folded. The root is "".
  [[nodiscard]] const std::string& base() const { return base_; }
  /// The segments from the first one with a wildcard to the end, not folded.
  [[nodiscard]] const Segments& tail() const { return tail_; }
  /// base() and tail() after folding.
  [[nodiscard]] const std::string& folded_base() const { return folds() ? folded_base_ : base_; }
  [[nodiscard]] const Segments& folded_tail() const { return folds() ? folded_tail_ : tail_; }

  [[nodiscard]] bool is_literal() const { return tail_.empty(); }
  /// base() as a canonical path, in which the root is "/" instead of "".
  [[nodiscard]] std::string base_path() const { return base_.empty() ? "/" : base_; }
  [[nodiscard]] Reach reach() const { return reach_; }
  [[nodiscard]] Folding folding() const { return folding_; }
  [[nodiscard]] const Span& origin() const { return origin_; }

  /// Whether the pattern covers `path`, which must already be folded. Set::contains accepts an unfolded path.
  [[nodiscard]] bool matches(std::string_view path) const;
  /// Moves the part of this pattern that lies within the directory `from` to the directory `to`. For every
  /// suffix x, the results together cover `to` + x exactly if this pattern covers `from` + x. There can be
  /// several results, because `**` can match the components of `from` in several ways.
  [[nodiscard]] std::vector<Pattern> moved(std::string_view from, std::string_view to) const;
  /// Returns a copy of this pattern with Reach::kExact.
  [[nodiscard]] Pattern exact() const;
  /// Returns Reach::kExact patterns for the parent directories that this pattern names, from base()
  /// downwards. For `a/**/b/c` they are `a` and `a/**/b`. Directories that only `**` matches are left out,
  /// and so are the ancestors of base(). A literal pattern gives an empty list.
  [[nodiscard]] std::vector<Pattern> named_parents() const;
  /// Compares the reach and the folded base and tail, but not the origin. Equal patterns cover
  /// the same paths.
  bool operator==(const Pattern& other) const;

 private:
  [[nodiscard]] bool folds() const { return folding_ != Folding::kNone; }

  std::string base_;
  Segments tail_;
  std::string folded_base_;
  Segments folded_tail_;
  Reach reach_;
  Folding folding_;
  Span origin_;
};

}  // namespace dshc
