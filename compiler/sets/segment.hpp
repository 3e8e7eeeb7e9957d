// One component of a pattern.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace dshc {

/// Which spellings of a name are the same name.
enum class Folding { kNone, kCase, kCaseAndForm };

std::string fold(std::string_view text, Folding folding);

struct CharRange {
  char32_t first;
  char32_t last;
  auto operator<=>(const CharRange&) const = default;
};

/// One step of a glob: a character, a bracket (`?` is a negated empty one), or `*`.
struct Piece {
  enum class Kind { kCharacter, kBracket, kStar };
  Kind kind = Kind::kCharacter;
  char32_t character = 0;
  bool negated = false;
  std::vector<CharRange> ranges{};

  static Piece star() { return {Kind::kStar}; }
  static Piece between(char32_t first, char32_t last) { return {Kind::kBracket, 0, false, {{first, last}}}; }
  [[nodiscard]] bool accepts(char32_t c) const;
  bool operator==(const Piece&) const = default;
};

class Segment {
 public:
  static Segment literal(std::string_view name);
  /// A glob without wildcards becomes a literal.
  static Segment glob(std::vector<Piece> pieces);
  /// `**`: any number of whole components.
  static Segment deep();

  [[nodiscard]] bool is_literal() const { return kind_ == Kind::kLiteral; }
  [[nodiscard]] bool is_deep() const { return kind_ == Kind::kDeep; }
  /// A literal's name; for a glob, the longest text that every match contains.
  [[nodiscard]] const std::string& text() const { return text_; }
  /// Empty unless this is a glob.
  [[nodiscard]] const std::vector<Piece>& pieces() const { return pieces_ ? *pieces_ : kNoPieces; }

  /// Whether one component matches, comparing characters as they are.
  [[nodiscard]] bool matches(std::string_view name) const;
  /// The segment that matches the folded spelling of every name that this one matches in any spelling.
  [[nodiscard]] Segment folded(Folding folding) const;
  /// As the policy language writes it.
  [[nodiscard]] std::string spelling() const;
  bool operator==(const Segment& other) const {
    return kind_ == other.kind_ && text_ == other.text_ && pieces() == other.pieces();
  }

 private:
  enum class Kind { kLiteral, kGlob, kDeep };
  explicit Segment(Kind kind) : kind_(kind) {}

  static inline const std::vector<Piece> kNoPieces{};

  Kind kind_;
  std::string text_;
  /// Shared, since every bound policy has a copy of every pattern.
  std::shared_ptr<const std::vector<Piece>> pieces_;
};

using Segments = std::vector<Segment>;

/// A literal segment for each component of `path`.
Segments literal_segments(std::string_view path);

}  // namespace dshc
