#include "compiler/sets/segment.hpp"

#include <algorithm>

#include "compiler/sets/budget.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc {
namespace {

bool in_ranges(const std::vector<CharRange>& ranges, char32_t c) {
  return std::ranges::any_of(ranges, [c](CharRange range) { return range.first <= c && c <= range.last; });
}

/// Returns the characters up to `last` that case folding changes, in ascending order.
std::u32string changed_by_folding(char32_t last) {
  std::u32string letters;
  for (char32_t c = 'A'; c <= last; ++c) letters.append(fold_case(c) != c ? 1 : 0, c);
  return letters;
}

const std::u32string& all_changed_by_folding() {
  constexpr char32_t kLastCasedLetter = 0x1E943;
  static const std::u32string letters = changed_by_folding(kLastCasedLetter);
  return letters;
}

/// Adds to `bracket` the case-folded form of each of its members. Subjects are folded before they are
/// matched, so `[A-Z]` would otherwise match nothing.
Piece with_folded_members(Piece bracket) {
  static const std::u32string ascii = changed_by_folding('Z');
  std::vector<CharRange> added;
  for (const CharRange range : bracket.ranges) {
    const std::u32string& letters = range.last < 0x80 ? ascii : all_changed_by_folding();
    for (auto c = std::ranges::lower_bound(letters, range.first); c != letters.end() && *c <= range.last;
         ++c) {
      const char32_t folded = fold_case(*c);
      if (in_ranges(bracket.ranges, folded)) continue;
      if (added.empty() || added.back().last + 1 != folded) added.push_back({folded, folded});
      added.back().last = folded;
    }
  }
  bracket.ranges.insert(bracket.ranges.end(), added.begin(), added.end());
  return bracket;
}

void append_escaped(std::string& text, char32_t c) {
  const bool special = std::u32string_view(U"*?[{}$\\").find(c) != std::u32string_view::npos;
  text += special ? "[" + encode(c) + "]" : encode(c);
}

/// Writes a bracket expression in the syntax of the policy language. The characters `]-!^/` are special at
/// the end of a range or at some positions in a bracket. So they are split off the ends of ranges and written
/// singly, at positions where they are literal. A slash is left out, since no component contains one.
std::string bracket_spelling(const Piece& bracket) {
  constexpr std::u32string_view kSpecial = U"]-!^/";
  std::u32string singles;
  std::string ranges;
  for (auto [first, last] : bracket.ranges) {
    while (first <= last && kSpecial.find(first) != std::u32string_view::npos) singles += first++;
    while (first <= last && kSpecial.find(last) != std::u32string_view::npos) singles += last--;
    if (first <= last) ranges += first == last ? encode(first) : encode(first) + "-" + encode(last);
  }
  const auto single = [&](char c) {
    return std::string(singles.find(static_cast<char32_t>(c)) != std::u32string::npos ? 1 : 0, c);
  };
  const std::string start = single(']') + ranges;
  const std::string members = start.empty() ? single('-') + single('^') + single('!')
                                            : start + single('^') + single('!') + single('-');
  if (bracket.negated) return members.empty() ? "?" : "[!" + members + "]";
  return members == "!" ? members : "[" + members + "]";
}

}  // namespace

std::string fold(std::string_view text, Folding folding) {
  if (folding == Folding::kNone) return std::string(text);
  return folding == Folding::kCase ? fold_case(text) : fold_case_and_form(text);
}

bool Piece::accepts(char32_t c) const {
  return kind == Kind::kCharacter ? c == character : kind == Kind::kStar || in_ranges(ranges, c) != negated;
}

Segment Segment::literal(std::string_view name) {
  Segment segment(Kind::kLiteral);
  segment.text_ = name;
  return segment;
}

Segment Segment::deep() { return Segment(Kind::kDeep); }

Segment Segment::glob(std::vector<Piece> pieces) {
  Segment segment(Kind::kLiteral);
  std::string run;
  for (const Piece& piece : pieces) {
    if (piece.kind != Piece::Kind::kCharacter) {
      segment.kind_ = Kind::kGlob;
      run.clear();
      continue;
    }
    append(run, piece.character);
    if (run.size() > segment.text_.size()) segment.text_ = run;
  }
  if (!segment.is_literal()) segment.pieces_ = std::make_shared<const std::vector<Piece>>(std::move(pieces));
  return segment;
}

bool Segment::matches(std::string_view name) const {
  if (kind_ != Kind::kGlob) return is_deep() || name == text_;
  const std::vector<Piece>& glob = *pieces_;
  // Reject quickly by the first and last characters. When a directory tree is searched, nearly every name
  // fails one of these two tests.
  const auto refuses = [](const Piece& piece, char c) {
    return piece.kind == Piece::Kind::kCharacter && piece.character < 0x80 &&
           piece.character != static_cast<char32_t>(c);
  };
  if (!name.empty() && (refuses(glob.front(), name.front()) || refuses(glob.back(), name.back())))
    return false;
  if (name.find(text_) == std::string_view::npos) return false;
  // Match greedily and backtrack. After a mismatch it is enough to let the most recent `*` consume one more
  // character, so this takes O(pieces * characters) time. `after_star` is the index of the piece after that
  // `*`, and `star_end` is the offset in `name` at which the match of the `*` ends.
  std::size_t piece = 0;
  std::size_t after_star = 0;
  std::size_t star_end = 0;
  for (std::size_t at = 0; at < name.size();) {
    if (piece < glob.size() && glob[piece].kind == Piece::Kind::kStar) {
      after_star = ++piece;
      star_end = at;
    } else if (piece < glob.size() && glob[piece].accepts(decode(name, at))) {
      ++piece;
    } else if (after_star != 0) {
      spend(4 * (piece - after_star + 1));
      decode(name, star_end);
      at = star_end;
      piece = after_star;
    } else {
      return false;
    }
  }
  while (piece < glob.size() && glob[piece].kind == Piece::Kind::kStar) ++piece;
  return piece == glob.size();
}

Segment Segment::folded(Folding folding) const {
  if (folding == Folding::kNone || is_deep()) return *this;
  if (is_literal()) return literal(fold(text_, folding));
  const auto is_folded = [](const Piece& piece) {
    return piece.ranges.empty() && piece.character < 0x80 && fold_case(piece.character) == piece.character;
  };
  if (std::ranges::all_of(*pieces_, is_folded)) return *this;
  std::vector<Piece> pieces;
  std::string run;
  const auto end_run = [&] {
    for (const char32_t c : decode(fold(run, folding))) pieces.push_back({Piece::Kind::kCharacter, c});
    run.clear();
  };
  for (const Piece& piece : *pieces_) {
    if (piece.kind == Piece::Kind::kCharacter) {
      append(run, piece.character);
      continue;
    }
    end_run();
    pieces.push_back(with_folded_members(piece));
  }
  end_run();
  return glob(std::move(pieces));
}

std::string Segment::spelling() const {
  if (is_deep()) return "**";
  std::string text;
  if (is_literal()) {
    for (const char32_t c : decode(text_)) append_escaped(text, c);
  }
  for (const Piece& piece : pieces()) {
    if (piece.kind == Piece::Kind::kCharacter) {
      append_escaped(text, piece.character);
    } else {
      text += piece.kind == Piece::Kind::kStar ? "*" : bracket_spelling(piece);
    }
  }
  return text;
}

Segments literal_segments(std::string_view path) {
  Segments segments;
  for (const std::string_view name : components_of(path)) segments.push_back(Segment::literal(name));
  return segments;
}

}  // namespace dshc
