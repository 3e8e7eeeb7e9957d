#include "targets/seatbelt/regex.hpp"

#include <algorithm>
#include <set>

#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::seatbelt {
namespace {

constexpr char32_t kFirstPlain = ' ';
constexpr char32_t kLastPlain = '~';
/// A bracket with more characters beyond ASCII than this is not written out.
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

std::string character_regex(char32_t c, bool fold) {
  if (!fold || (c <= kLastPlain && fold_case(c) == upper_case(c))) return escaped(encode(c));
  if (c <= kLastPlain) return {'[', static_cast<char>(fold_case(c)), static_cast<char>(upper_case(c)), ']'};
  std::set<std::string> spellings;
  for (const char32_t variant : {c, fold_case(c), upper_case(c)}) {
    spellings.insert({escaped(encode(variant)), escaped(decomposed(encode(variant)))});
  }
  return alternatives({spellings.begin(), spellings.end()});
}

std::size_t unusual_members(const Piece& bracket) {
  std::size_t count = 0;
  for (const CharRange range : bracket.ranges) {
    if (range.last > kLastPlain) count += range.last - std::max<char32_t>(range.first, kLastPlain + 1) + 1;
  }
  return count;
}

bool is_approximate(const Piece& piece) {
  return piece.kind == Piece::Kind::kBracket && (piece.negated || unusual_members(piece) > kMostSpelledOut);
}

/// The bracket's printable ASCII members. Those that mean something inside a bracket never start or end a
/// range, and are written as alternatives instead.
std::vector<std::string> plain_members(const Piece& bracket, bool fold) {
  const auto has = [&](char32_t c) {
    return c <= kLastPlain && c != '/' && bracket.accepts(fold ? fold_case(c) : c);
  };
  const auto awkward = [](char32_t c) {
    return std::u32string_view(U"[]\\^-").find(c) != std::u32string_view::npos;
  };
  std::vector<std::string> choices;
  std::string ranges;
  for (char32_t c = kFirstPlain; c <= kLastPlain; ++c) {
    if (!has(c)) continue;
    if (awkward(c)) {
      choices.push_back(escaped(encode(c)));
      continue;
    }
    char32_t last = c;
    for (char32_t next = c + 1; has(next); ++next) last = awkward(next) ? last : next;
    ranges += last == c ? encode(c) : encode(c) + "-" + encode(last);
    c = last;
  }
  if (!ranges.empty()) choices.insert(choices.begin(), "[" + ranges + "]");
  return choices;
}

std::string bracket_regex(const Piece& bracket, RegexStyle style) {
  std::vector<std::string> choices = plain_members(bracket, style.fold);
  if (!is_approximate(bracket)) {
    for (const CharRange range : bracket.ranges) {
      for (char32_t c = std::max<char32_t>(range.first, kLastPlain + 1); c <= range.last; ++c) {
        choices.push_back(character_regex(c, style.fold));
      }
    }
  } else if (style.generous) {
    // One character may be several bytes, or a letter and its accents.
    choices.emplace_back("[a-zA-Z]?[^ -~]+");
    return "(" + join(choices, "|") + ")";
  }
  // No path holds two slashes in a row.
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
      // Alone, it must not match the nothing after the root's slash.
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
