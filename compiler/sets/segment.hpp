// Segments, of which patterns are made. A segment is a literal name or a glob, either of which matches one
// path component, or `**`, which matches any number of components.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace dshc {

/// Which differences are ignored when names are compared: none (as on Linux), case (as on Windows), or case
/// and Unicode normalization form (as on macOS).
enum class Folding { kNone, kCase, kCaseAndForm };

/// Returns the one spelling that `text` shares with every text that is equal to it under `folding`.
std::string fold(std::string_view text, Folding folding);

/// A range of code points that includes both ends.
struct CharRange {
  char32_t first;
  char32_t last;
  auto operator<=>(const CharRange&) const = default;
};

/// One element of a glob: a literal character, a bracket expression such as `[a-z]`, or `*`. A `?` is stored
/// as a negated bracket with no ranges.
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
  /// Makes a glob segment, or a literal segment if `pieces` has no wildcard.
  static Segment glob(std::vector<Piece> pieces);
  /// Makes the segment `**`, which matches any number of whole components.
  static Segment deep();

  [[nodiscard]] bool is_literal() const { return kind_ == Kind::kLiteral; }
  [[nodiscard]] bool is_deep() const { return kind_ == Kind::kDeep; }
  /// For a literal, the name. For a glob, its longest run of literal characters, which every match contains.
  [[nodiscard]] const std::string& text() const { return text_; }
  /// Empty unless this is a glob.
  [[nodiscard]] const std::vector<Piece>& pieces() const { return pieces_ ? *pieces_ : kNoPieces; }

  /// Whether the single component `name` matches. Characters are compared exactly, without folding.
  [[nodiscard]] bool matches(std::string_view name) const;
  /// Returns the segment to use for matching folded names. It matches the folded spelling of every name that
  /// this segment matches in any spelling.
  [[nodiscard]] Segment folded(Folding folding) const;
  /// Returns the segment in the syntax of the policy language, with special characters escaped.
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
  /// Null unless this is a glob. Copies of a segment share the pieces, because every bound policy has its own
  /// copy of every pattern.
  std::shared_ptr<const std::vector<Piece>> pieces_;
};

using Segments = std::vector<Segment>;

/// Returns a literal segment for each component of `path`.
Segments literal_segments(std::string_view path);

}  // namespace dshc
