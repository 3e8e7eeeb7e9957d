#include "targets/seatbelt/regex.hpp"

#include <algorithm>
#include <set>

#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::seatbelt {
namespace {

constexpr char32_t kFirstPrintable = ' ';
constexpr char32_t kLastPrintable = '~';
/// A bracket expression with more non-ASCII members than this is approximated instead of being
/// listed in full.
constexpr std::size_t kMostSpelledOut = 64;

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (std::string_view("\\^$.|?*+()[]{}").find(c) != std::string_view::npos) result += '\\';
    result += c;
  }
  return result;
}

std::string alternatives(const std::vector<std::string>& choices) {
  return choices.size() == 1 ? choices.front() : "(" + join(choices, "|") + ")";
}

/// The regex for one character. With `fold`, it matches both cases, and both Unicode forms if the character
/// is not ASCII.
std::string character_regex(char32_t c, bool fold) {
  if (!fold || (c <= kLastPrintable && fold_case(c) == upper_case(c))) return escaped(encode(c));
  if (c <= kLastPrintable)
    return {'[', static_cast<char>(fold_case(c)), static_cast<char>(upper_case(c)), ']'};
  std::set<std::string> spellings;
  for (const char32_t variant : {c, fold_case(c), upper_case(c)}) {
    spellings.insert({escaped(encode(variant)), escaped(decomposed(encode(variant)))});
  }
  return alternatives({spellings.begin(), spellings.end()});
}

std::size_t count_non_ascii(const Piece& bracket) {
  std::size_t count = 0;
  for (const CharRange range : bracket.ranges) {
    if (range.last > kLastPrintable)
      count += range.last - std::max<char32_t>(range.first, kLastPrintable + 1) + 1;
  }
  return count;
}

bool is_approximate(const Piece& piece) {
  return piece.kind == Piece::Kind::kBracket && (piece.negated || count_non_ascii(piece) > kMostSpelledOut);
}

/// Regex alternatives for the printable ASCII characters that `bracket` accepts. Characters that are special
/// inside brackets never start or end a range, and become separate alternatives where needed.
std::vector<std::string> ascii_members(const Piece& bracket, bool fold) {
  const auto has = [&](char32_t c) {
    return c <= kLastPrintable && c != '/' && bracket.accepts(fold ? fold_case(c) : c);
  };
  const auto is_special = [](char32_t c) {
    return std::u32string_view(U"[]\\^-").find(c) != std::u32string_view::npos;
  };
  std::vector<std::string> choices;
  std::string ranges;
  for (char32_t c = kFirstPrintable; c <= kLastPrintable; ++c) {
    if (!has(c)) continue;
    if (is_special(c)) {
      choices.push_back(escaped(encode(c)));
      continue;
    }
    char32_t last = c;
    for (char32_t next = c + 1; has(next); ++next) last = is_special(next) ? last : next;
    ranges += last == c ? encode(c) : encode(c) + "-" + encode(last);
    c = last;
  }
  if (!ranges.empty()) choices.insert(choices.begin(), "[" + ranges + "]");
  return choices;
}

std::string bracket_regex(const Piece& bracket, RegexStyle style) {
  std::vector<std::string> choices = ascii_members(bracket, style.fold);
  if (!is_approximate(bracket)) {
    for (const CharRange range : bracket.ranges) {
      for (char32_t c = std::max<char32_t>(range.first, kLastPrintable + 1); c <= range.last; ++c) {
        choices.push_back(character_regex(c, style.fold));
      }
    }
  } else if (style.over_approximate) {
    // Accept any non-ASCII character. It may consist of several bytes, or of an ASCII letter followed
    // by combining accents.
    choices.emplace_back("[a-zA-Z]?[^ -~]+");
    return "(" + join(choices, "|") + ")";
  }
  // If the bracket accepts nothing, return a regex that cannot match: no path has two slashes in a row.
  return choices.empty() ? "//" : alternatives(choices);
}

}  // namespace

std::string regex_of(const Segment& segment, RegexStyle style) {
  const Segment folded = segment.folded(style.fold ? Folding::kCaseAndForm : Folding::kNone);
  std::string regex;
  if (folded.is_literal()) {
    for (const char32_t c : decode(folded.text())) regex += character_regex(c, style.fold);
  }
  for (const Piece& piece : folded.pieces()) {
    if (piece.kind == Piece::Kind::kStar) {
      // A `*` that is the whole component must match at least one character. Otherwise `/*` would match `/`.
      regex += folded.pieces().size() == 1 ? "[^/]+" : "[^/]*";
    } else {
      regex += piece.kind == Piece::Kind::kBracket ? bracket_regex(piece, style)
                                                   : character_regex(piece.character, style.fold);
    }
  }
  return regex;
}

bool is_approximate(const Segment& segment) {
  const Segment folded = segment.folded(Folding::kCase);
  return std::ranges::any_of(folded.pieces(), [](const Piece& piece) { return is_approximate(piece); });
}

}  // namespace dshc::seatbelt
