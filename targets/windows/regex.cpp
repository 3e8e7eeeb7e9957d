#include "targets/windows/regex.hpp"

#include <algorithm>
#include <cctype>

#include "compiler/sets/path.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "targets/common/gaps.hpp"

namespace dshc::windows {
namespace {

constexpr char32_t kLastCharacter = 0x10FFFF;
constexpr char32_t kFirstSurrogate = 0xD800;
constexpr char32_t kFirstLowSurrogate = 0xDC00;
constexpr char32_t kLastSurrogate = 0xDFFF;
/// From here on, UTF-16 spells a character as a high and a low surrogate.
constexpr char32_t kFirstPaired = 0x10000;

/// Spells one UTF-16 unit so that it stands for itself, both inside and outside brackets.
std::string unit(char32_t c) {
  const bool plain = c < 0x80 && (std::isalnum(static_cast<int>(c)) != 0 || c == '_');
  return plain ? encode(c) : sformat("\\u{:04x}", static_cast<unsigned>(c));
}

/// Spells a range of units for use inside brackets. The result is empty if the range is.
std::string units(char32_t first, char32_t last) {
  return first > last ? "" : first == last ? unit(first) : unit(first) + "-" + unit(last);
}

/// Appends expressions for the surrogate pairs of the characters from `first` to `last`.
void add_pairs(char32_t first, char32_t last, std::vector<std::string>& into) {
  constexpr char32_t kBlock = 0x400;
  const auto high = [](char32_t c) -> char32_t { return kFirstSurrogate + (c - kFirstPaired) / kBlock; };
  const auto low = [](char32_t c) -> char32_t { return kFirstLowSurrogate + c % kBlock; };
  while (first <= last) {
    // Take all the whole blocks that start here, or else what the range has of one block.
    const char32_t whole = first % kBlock == 0 ? (last + 1 - first) / kBlock * kBlock : 0;
    const char32_t end = whole != 0 ? first + whole - 1 : std::min<char32_t>(last, first | (kBlock - 1));
    into.push_back(sformat("[{}][{}]", units(high(first), high(end)), units(low(first), low(end))));
    first = end + 1;
  }
}

/// An expression for one character of `ranges`, to which a repeat can be appended.
std::string one_of(const std::vector<CharRange>& ranges) {
  if (ranges.size() == 1 && ranges[0].first == ranges[0].last && ranges[0].last < kFirstPaired)
    return unit(ranges[0].first);
  std::string members;
  std::vector<std::string> choices;
  for (const auto [first, last] : ranges) {
    members += units(first, std::min<char32_t>(last, kFirstSurrogate - 1));
    members +=
        units(std::max<char32_t>(first, kLastSurrogate + 1), std::min<char32_t>(last, kFirstPaired - 1));
    add_pairs(std::max(first, kFirstPaired), last, choices);
  }
  if (choices.empty()) return members.empty() ? "(?!)" : "[" + members + "]";
  if (!members.empty()) choices.insert(choices.begin(), "[" + members + "]");
  return "(?:" + join(choices, "|") + ")";
}

/// An expression for the whole of a name that `pattern` matches.
std::string name_regex(const Pattern& pattern) {
  std::string text;
  if (pattern.is_literal()) {
    for (const char32_t c : decode(name_of(pattern.folded_base()))) text += one_of({{c, c}});
    return text;
  }
  for (const Piece& piece : pattern.folded_tail().front().pieces()) {
    if (piece.kind == Piece::Kind::kStar) {
      text += ".*";
    } else if (piece.kind == Piece::Kind::kCharacter) {
      text += one_of({{piece.character, piece.character}});
    } else {
      text += piece.negated ? sformat("(?!{}){}", one_of(piece.ranges), one_of({{0, kLastCharacter}}))
                            : one_of(piece.ranges);
    }
  }
  return text;
}

/// An assertion, for the start of a name, that the name is in `set`.
std::string membership(const Set& set) {
  if (set.kind() == Set::Kind::kDifference || set.kind() == Set::Kind::kIntersection) {
    return sformat("{}(?{}{})", membership(set.operands()[0]),
                   set.kind() == Set::Kind::kDifference ? '!' : '=', membership(set.operands()[1]));
  }
  std::vector<std::string> choices;
  for (const Set& member : set.grouped_members()) {
    choices.push_back(member.kind() == Set::Kind::kPattern ? name_regex(member.pattern()) + "\\z"
                                                           : membership(member));
  }
  return choices.empty() ? "(?!)" : "(?=" + join(choices, "|") + ")";
}

/// Translates a valid RE2 expression. It parses only the structure: groups, repeats and assertions. For an
/// "atom", which is whatever matches one character, it asks RE2 which characters those are.
class Translator {
 public:
  explicit Translator(const SecretValue& value) : span_(value.span), rest_(value.pattern.text()) {}

  std::string run() {
    while (!rest_.empty()) {
      if (skip("(")) {
        open_group();
      } else if (skip(")")) {
        result_ += ')';
        term_ = groups_.back().start;
        repeated_ = false;
        groups_.pop_back();
      } else if (skip("|")) {
        result_ += '|';
      } else if (skip("\\Q")) {
        while (!rest_.empty() && !skip("\\E")) add_atom(quoted(take(character_length(0))));
      } else if (const std::size_t length = repeat_length(); length != 0) {
        add_repeat(take(length));
      } else if (const auto special = read_special()) {
        add_term(*special);
      } else {
        add_atom(std::string(take(rest_[0] == '[' ? bracket_length() : escape_length(0))));
      }
    }
    return result_;
  }

 private:
  struct Group {
    /// Where the group starts in result_.
    std::size_t start = 0;
    /// The letters of the RE2 flags that are on.
    std::string flags{};
  };

  bool skip(std::string_view prefix) { return rest_.starts_with(prefix) && !take(prefix.size()).empty(); }

  std::string_view take(std::size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  [[nodiscard]] bool has_flag(char flag) const {
    return groups_.back().flags.find(flag) != std::string::npos;
  }

  /// One character as an RE2 atom that stands for itself.
  static std::string quoted(std::string_view character) {
    return (std::ispunct(static_cast<unsigned char>(character[0])) != 0 ? "\\" : "") + std::string(character);
  }

  [[nodiscard]] std::size_t character_length(std::size_t at) const {
    std::size_t end = at;
    decode(rest_, end);
    return end - at;
  }

  /// The length of the escape sequence at `at`, or of the character there if it starts none.
  [[nodiscard]] std::size_t escape_length(std::size_t at) const {
    if (rest_[at] != '\\') return character_length(at);
    const std::string_view escape = rest_.substr(at);
    const char kind = escape.at(1);
    if (kind == 'p' || kind == 'P' || kind == 'x')
      return escape.at(2) == '{' ? escape.find('}') + 1 : kind == 'x' ? 4 : 3;
    // An octal number has up to three digits.
    return std::clamp<std::size_t>(std::min(escape.find_first_not_of("01234567", 1), escape.size()), 2, 4);
  }

  [[nodiscard]] std::size_t bracket_length() const {
    std::size_t at = rest_.starts_with("[^") ? 2 : 1;
    // A `]` that comes first is a member.
    for (const std::size_t first = at; at < rest_.size() && (at == first || rest_[at] != ']');) {
      const std::size_t name_end = rest_.substr(at, 2) == "[:" ? rest_.find(":]", at + 2) : std::string::npos;
      at = name_end != std::string::npos ? name_end + 2 : at + escape_length(at);
    }
    return at + 1;
  }

  /// The length of the repeat that comes next, or 0. A brace that starts no well-formed repeat is a
  /// character.
  [[nodiscard]] std::size_t repeat_length() const {
    if (rest_[0] == '*' || rest_[0] == '+' || rest_[0] == '?') return 1;
    if (rest_[0] != '{') return 0;
    const std::size_t end = rest_.find_first_not_of("0123456789,", 1);
    if (end == std::string::npos || end == 1 || rest_[end] != '}') return 0;
    const std::vector<std::string> bounds = split(rest_.substr(1, end - 1), ',');
    const auto is_odd = [](const std::string& bound) {
      return bound.size() > 9 || (bound.size() > 1 && bound[0] == '0');
    };
    return bounds.size() > 2 || bounds[0].empty() || std::ranges::any_of(bounds, is_odd) ? 0 : end + 1;
  }

  /// Reads what follows `(`. Nothing is captured, and `(?i)` changes the flags of the group around it.
  void open_group() {
    Group group{result_.size(), groups_.back().flags};
    if (skip("?P<") || skip("?<")) {
      take(rest_.find('>') + 1);
    } else if (skip("?")) {
      bool on = true;
      for (const char flag : take(rest_.find_first_of(":)"))) {
        on = on && flag != '-';
        std::erase(group.flags, flag);
        if (on) group.flags += flag;
      }
      if (take(1) == ")") {
        groups_.back().flags = group.flags;
        return;
      }
    }
    groups_.push_back(group);
    result_ += "(?:";
  }

  /// Reads an assertion or `\C` if one comes next, and returns its translation.
  std::optional<std::string> read_special() {
    if (skip("^")) return has_flag('m') ? R"((?<![^\n]))" : R"((?:\A))";
    if (skip("$")) return has_flag('m') ? R"((?![^\n]))" : R"((?:\z))";
    if (skip("\\A")) return R"((?:\A))";
    if (skip("\\z")) return R"((?:\z))";
    if (skip("\\b")) return sformat("(?:(?<!{0})(?={0})|(?<={0})(?!{0}))", "[0-9A-Z_a-z]");
    if (skip("\\B")) return sformat("(?:(?<!{0})(?!{0})|(?<={0})(?={0}))", "[0-9A-Z_a-z]");
    // A character has at least as many bytes as UTF-16 units, so a byte is one unit or none.
    if (skip("\\C")) return R"((?:[\s\S]?))";
    return std::nullopt;
  }

  void add_term(const std::string& term) {
    term_ = result_.size();
    repeated_ = false;
    result_ += term;
  }

  /// Laziness is dropped, since it changes only where a match ends.
  void add_repeat(std::string_view repeat) {
    skip("?");
    // RE2 takes a second repeat if flags stand between the two, but .NET needs a group.
    if (repeated_) result_.insert(term_, "(?:") += ')';
    result_ += repeat;
    repeated_ = true;
  }

  void add_atom(const std::string& atom) {
    const bool literal = atom.size() == 1 && atom != "." && !has_flag('i');
    add_term(literal ? unit(static_cast<unsigned char>(atom[0])) : one_of(characters_of(atom)));
  }

  /// The last character that characters_of() must try: `atom` treats all later ones as it treats this one.
  [[nodiscard]] char32_t last_to_try(const std::string& atom) const {
    for (std::size_t at = 0; at < atom.size(); ++at) {
      const bool numbered = at != 0 && atom[at - 1] == '\\' &&
                            std::string_view("pPx234567").find(atom[at]) != std::string::npos;
      if (numbered || static_cast<unsigned char>(atom[at]) >= 0x80) return kLastCharacter;
    }
    // The last character that folds to an ASCII letter is U+212A, the Kelvin sign.
    return has_flag('i') ? 0x212B : 0x80;
  }

  /// Finds the characters that `atom` matches, as the runs that RE2 finds in a text of all characters in
  /// order.
  [[nodiscard]] std::vector<CharRange> characters_of(const std::string& atom) const {
    const CredentialPattern runs(
        sformat("(?{}{}:{})+", has_flag('i') ? "i" : "", has_flag('s') ? "s" : "", atom));
    if (runs.error()) {
      throw Refusal({Code::kTargetLimit, span_, sformat("`{}` cannot be translated for PowerShell", atom),
                     "put a backslash before each `[` inside brackets"});
    }
    const char32_t last = last_to_try(atom);
    std::string alphabet;
    for (char32_t c = 0; c <= last; ++c) {
      if (c < kFirstSurrogate || c > kLastSurrogate) alphabet += encode(c);
    }
    std::vector<CharRange> ranges;
    for (const std::string_view run : runs.find_in(alphabet)) {
      const auto characters = decode(run);
      ranges.push_back({characters.front(), characters.back() == last ? kLastCharacter : characters.back()});
    }
    return ranges;
  }

  Span span_;
  /// What is still to be translated.
  std::string_view rest_;
  std::string result_;
  /// The groups that are open, starting with the whole expression.
  std::vector<Group> groups_{Group{}};
  /// Where the last term starts in result_, and whether it has a repeat already.
  std::size_t term_ = 0;
  bool repeated_ = false;
};

}  // namespace

std::string names_regex(const Set& names) { return "(?s)\\A" + membership(names); }

std::string credential_regex(const SecretValue& value) { return Translator(value).run(); }

}  // namespace dshc::windows
