#include "targets/bwrap/wrapper/globs.hpp"

#include <algorithm>
#include <functional>

#include "grammar/support/unicode.hpp"

namespace dshc::bwrap {
namespace {

constexpr char32_t kLastAscii = 0x7F;
/// In the C locale, any text whose first byte is outside ASCII.
constexpr std::string_view kFromHighByte = "[![:print:][:cntrl:]]*";

/// A glob that matches exactly `text`. It escapes with brackets, because shells disagree about a backslash in
/// a glob that comes from a variable.
std::string literal_glob(std::string_view text) {
  std::string glob;
  for (const char c : text) {
    const bool is_special = c == '*' || c == '?' || c == '[';
    glob += c == '\\' ? "[\\\\]" : is_special ? std::string{'[', c, ']'} : std::string(1, c);
  }
  return glob;
}

bool reaches_beyond_ascii(const Piece& piece) {
  return piece.kind == Piece::Kind::kBracket &&
         (piece.negated ||
          std::ranges::any_of(piece.ranges, [](const CharRange& range) { return range.last > kLastAscii; }));
}

/// The ASCII members of a bracket, listed in an order in which none has a special meaning.
std::string ascii_bracket(const Piece& piece) {
  if (piece.negated && piece.ranges.empty()) return "[[:print:][:cntrl:]]";
  constexpr std::string_view kLast = "\\!^[-";
  std::string members = piece.accepts(']') ? "]" : "";
  // Add a slash, which matches no name. It keeps `!` and `^` from coming first, and the bracket from being
  // empty.
  members += '/';
  // A policy cannot name a control character, so a bracket accepts all of them or none.
  if (piece.negated) members += "[:cntrl:]";
  for (char c = ' '; c <= '~'; ++c) {
    if (c != ']' && c != '/' && kLast.find(c) == std::string_view::npos &&
        piece.accepts(static_cast<char32_t>(c)))
      members += c;
  }
  for (const char c : kLast)
    members.append(piece.accepts(static_cast<char32_t>(c)) ? (c == '\\' ? 2 : 1) : 0, c);
  return "[" + members + "]";
}

std::string glob_of(const Segment& segment, const std::function<std::string(const Piece&)>& bracket) {
  if (segment.is_deep()) return "**";
  if (segment.is_literal()) return literal_glob(segment.text());
  std::string glob;
  for (const Piece& piece : segment.pieces()) {
    const std::string part = piece.kind == Piece::Kind::kBracket ? bracket(piece)
                             : piece.kind == Piece::Kind::kStar  ? "*"
                                                                 : literal_glob(encode(piece.character));
    if (part != "*" || !glob.ends_with('*')) glob += part;
  }
  return glob;
}

}  // namespace

bool is_exact_in_shell(const Segments& segments) {
  return std::ranges::none_of(segments, [](const Segment& segment) {
    return std::ranges::any_of(segment.pieces(), reaches_beyond_ascii);
  });
}

std::vector<std::vector<std::string>> shell_globs(const Segments& segments, Leaning leaning) {
  std::vector<std::vector<std::string>> alternatives;
  const auto add = [&](const std::function<std::string(const Piece&)>& bracket) {
    std::vector<std::string>& globs = alternatives.emplace_back();
    for (const Segment& segment : segments) {
      if (!segment.is_deep() || globs.empty() || globs.back() != "**")
        globs.push_back(glob_of(segment, bracket));
    }
  };
  std::size_t inexact = 0;
  add([&](const Piece& piece) {
    inexact += reaches_beyond_ascii(piece) ? 1U : 0U;
    return ascii_bracket(piece);
  });
  // To match names outside ASCII too, add one alternative for each inexact bracket. In it, that bracket takes
  // the first such character, and the later inexact brackets match any text.
  for (std::size_t first = 0; leaning == Leaning::kMatchMore && first < inexact; ++first) {
    std::size_t seen = 0;
    add([&](const Piece& piece) {
      if (!reaches_beyond_ascii(piece) || seen++ < first) return ascii_bracket(piece);
      return seen == first + 1 ? std::string(kFromHighByte) : std::string("?*");
    });
  }
  return alternatives;
}

std::string find_glob(const Segment& segment) {
  return glob_of(segment, [](const Piece& /*piece*/) { return "*"; });
}

}  // namespace dshc::bwrap
