#include "compiler/items/glob.hpp"

#include <algorithm>

#include "grammar/support/limits.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc {
namespace {

/// A recursive-descent parser that expands `{a,b}` groups as it reads them.
class BraceExpander {
 public:
  explicit BraceExpander(std::string_view text) : text_(text) {}

  /// Reads to the end of the text or, inside braces, to the next `,` or `}`, and returns the expansions of
  /// what it read. `depth` is the number of enclosing braces.
  std::vector<std::string> sequence(std::size_t depth) {
    std::vector<std::string> results{""};
    while (at_ < text_.size() && (depth == 0 || (text_[at_] != ',' && text_[at_] != '}'))) {
      if (text_[at_] != '{') {
        const std::string_view plain = take_plain();
        for (std::string& result : results) result += plain;
        continue;
      }
      const std::vector<std::string> choices = group(depth + 1);
      limit(results.size() * choices.size());
      std::vector<std::string> longer;
      longer.reserve(results.size() * choices.size());
      for (const std::string& result : results) {
        for (const std::string& choice : choices) longer.push_back(result + choice);
      }
      results = std::move(longer);
    }
    return results;
  }

 private:
  /// Consumes and returns text that needs no expansion: a bracket expression, a `${NAME}`, or a run
  /// of other characters.
  std::string_view take_plain() {
    std::size_t last = at_;
    const auto is_ordinary = [](char c) { return c != '{' && c != '}' && c != ',' && c != '[' && c != '$'; };
    while (last + 1 < text_.size() && is_ordinary(text_[last + 1])) ++last;
    if (text_[at_] == '[') last = bracket_end(text_, at_);
    if (text_.substr(at_).starts_with("${")) last = std::min(text_.find('}', at_), text_.size() - 1);
    const std::string_view plain = text_.substr(at_, last + 1 - at_);
    at_ = last + 1;
    return plain;
  }

  /// Reads from a `{` to its `}`, and returns the expansions of all the alternatives between them.
  std::vector<std::string> group(std::size_t depth) {
    if (depth > limits::kDepth) {
      throw BadItem{sformat("braces nest deeper than the limit of {}", limits::kDepth),
                    "write the alternatives as separate items", Code::kLimitExceeded};
    }
    std::vector<std::string> choices;
    std::size_t alternatives = 0;
    for (; at_ < text_.size() && text_[at_] != '}'; ++alternatives) {
      ++at_;
      const std::vector<std::string> more = sequence(depth);
      choices.insert(choices.end(), more.begin(), more.end());
      limit(choices.size());
    }
    if (at_++ == text_.size())
      throw BadItem{"a `{` is not closed", "add `}`, or write a literal one as `[{]`"};
    if (alternatives == 1 && choices.front().empty()) {
      throw BadItem{"`{}` lists no alternatives", "write a literal `{` as `[{]`"};
    }
    return choices;
  }

  static void limit(std::size_t alternatives) {
    if (alternatives <= limits::kAlternatives) return;
    throw BadItem{sformat("this pattern has more than the limit of {} alternatives", limits::kAlternatives),
                  "use a wildcard, or split the pattern", Code::kLimitExceeded};
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

/// Parses the text between `[` and `]`. A bracket with a single member, such as the escape `[*]`, becomes
/// that literal character.
Piece parse_bracket(std::string_view inside) {
  if (inside.starts_with("[:") || (inside.size() > 1 && inside.starts_with('^'))) {
    throw BadItem{sformat("`[{}]` is not a bracket of this language", inside),
                  "list characters and ranges, as in `[a-z0-9]`, and negate with `[!...]`"};
  }
  Piece piece{Piece::Kind::kBracket};
  piece.negated = inside.starts_with('!');
  const std::u32string members = decode(inside.substr(piece.negated ? 1 : 0));
  for (std::size_t i = 0; i < members.size(); ++i) {
    const bool is_range = i + 2 < members.size() && members[i + 1] == '-';
    const CharRange range{members[i], members[is_range ? i + 2 : i]};
    if (range.first > range.last) {
      throw BadItem{sformat("the range `{}-{}` runs backwards", encode(range.first), encode(range.last)),
                    sformat("write `{}-{}`", encode(range.last), encode(range.first))};
    }
    piece.ranges.push_back(range);
    if (is_range) i += 2;
  }
  if (!piece.negated && members.size() == 1) return {Piece::Kind::kCharacter, members[0]};
  return piece;
}

}  // namespace

std::vector<std::string> expand_braces(std::string_view text) {
  if (text.find('{') == std::string_view::npos && text.find('[') == std::string_view::npos)
    return {std::string(text)};
  return BraceExpander(text).sequence(0);
}

std::size_t bracket_end(std::string_view text, std::size_t open) {
  // A `]` directly after `[` or `[!` is a member of the bracket, and does not close it.
  const std::size_t first = open + (text.substr(open).starts_with("[!") ? 2 : 1);
  const std::size_t close = text.find(']', first + 1);
  if (close == std::string_view::npos || text.find('/', open) < close) {
    throw BadItem{"a `[` is not closed within its component", "add `]`, or write a literal one as `[[]`"};
  }
  return close;
}

std::string glob_escaped(char c, std::string_view specials) {
  return specials.find(c) == std::string_view::npos ? std::string(1, c) : std::string{'[', c, ']'};
}

Segment parse_glob(std::string_view text) {
  const auto is_special = [](char c) { return c == '*' || c == '?' || c == '[' || c == '$' || c == '\\'; };
  if (std::ranges::none_of(text, is_special)) return Segment::literal(text);
  std::vector<Piece> pieces;
  pieces.reserve(text.size());
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t begin = at;
    const char32_t c = decode(text, at);
    if (c == '[') {
      at = bracket_end(text, begin) + 1;
      pieces.push_back(parse_bracket(text.substr(begin + 1, at - begin - 2)));
    } else if (c == '*' && text.substr(at).starts_with('*')) {
      throw BadItem{sformat("`**` must be a whole component of a path, not part of `{}`", abbreviated(text)),
                    "write `*` within a name, or `**/` for any depth"};
    } else if (c == '*') {
      pieces.push_back(Piece::star());
    } else if (c == '?') {
      pieces.push_back({Piece::Kind::kBracket, 0, true});
    } else if (c == '$') {
      throw BadItem{"a parameter can only start a path", "write a literal `$` as `[$]`"};
    } else if (c == '\\') {
      throw BadItem{"a backslash is neither an escape nor, outside Windows, a separator",
                    "separate components with `/`; write a literal backslash as `[\\]`"};
    } else {
      pieces.push_back({Piece::Kind::kCharacter, c});
    }
  }
  return Segment::glob(std::move(pieces));
}

std::vector<Segment> parse_name_pattern(std::string_view text) {
  if (text.starts_with('$')) {
    throw BadItem{"a name is written without `$`", "write " + policy_string(text.substr(1))};
  }
  if (const std::size_t bad = text.find_first_of("/= "); bad != std::string_view::npos) {
    throw BadItem{sformat("a name cannot hold `{}`", text[bad]),
                  "write one name or glob a string, such as \"LC_*\"; `setenv` gives a variable a value"};
  }
  std::vector<Segment> names;
  for (const std::string& alternative : expand_braces(text)) {
    if (alternative.empty() || alternative == "." || alternative == "..") {
      throw BadItem{sformat("`{}` is not a name", alternative), "write a name, or `none` without quotes"};
    }
    names.push_back(parse_glob(alternative));
  }
  return names;
}

std::string name_subject(std::string_view name) {
  // A slash in the name would start a second component, so replace it with U+0001. Neither character can be
  // written in a name pattern, so wildcards match the replacement in place of the slash.
  std::string subject = "/" + std::string(name);
  std::replace(subject.begin() + 1, subject.end(), '/', '\1');
  return subject;
}

std::string spell_name(std::string_view subject) { return std::string(subject.substr(1)); }

}  // namespace dshc
