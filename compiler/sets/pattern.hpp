// A pattern over canonical paths, with the plain matcher that every witness is replayed through.
#pragma once

#include <string>
#include <vector>

#include "compiler/sets/segment.hpp"
#include "grammar/diagnostics/source.hpp"

namespace dshc {

/// Whether a pattern covers only what it matches, or everything beneath that too.
enum class Reach { kExact, kBeneath };

class Pattern {
 public:
  /// The literal path `base`, followed by `segments`. `origin` is the item to blame for the pattern.
  Pattern(std::string_view base, const Segments& segments, Reach reach, Folding folding = Folding::kNone,
          Span origin = {});

  /// The literal components up to the first wildcard, as spelled; "" for the root.
  [[nodiscard]] const std::string& base() const { return base_; }
  /// The segments from the first wildcard on, as spelled.
  [[nodiscard]] const Segments& tail() const { return tail_; }
  /// base() and tail(), folded.
  [[nodiscard]] const std::string& folded_base() const { return folds() ? folded_base_ : base_; }
  [[nodiscard]] const Segments& folded_tail() const { return folds() ? folded_tail_ : tail_; }

  [[nodiscard]] bool is_literal() const { return tail_.empty(); }
  /// base() as a canonical path.
  [[nodiscard]] std::string base_path() const { return base_.empty() ? "/" : base_; }
  [[nodiscard]] Reach reach() const { return reach_; }
  [[nodiscard]] Folding folding() const { return folding_; }
  [[nodiscard]] const Span& origin() const { return origin_; }

  /// `path` must be folded already; Set::contains does that.
  [[nodiscard]] bool matches(std::string_view path) const;
  /// The patterns that cover `to` + x exactly where this one covers `from` + x.
  [[nodiscard]] std::vector<Pattern> moved(std::string_view from, std::string_view to) const;
  /// The same, covering only what it matches.
  [[nodiscard]] Pattern exact() const;
  /// Exact patterns for the directories that a match lies in by name: for `a/**/b/c`, `a` and `a/**/b`.
  /// Ancestors of base() are left out.
  [[nodiscard]] std::vector<Pattern> named_parents() const;
  /// Equal patterns cover the same paths.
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
