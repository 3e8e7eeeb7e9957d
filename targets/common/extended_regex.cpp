#include "targets/common/extended_regex.hpp"

#include <algorithm>
#include <cctype>
#include <vector>

#include "grammar/support/text.hpp"

namespace dshc {
namespace {

/// Splits the expression into translated tokens, and then joins them, since some depend on their neighbours.
class GrepTranslator {
 public:
  explicit GrepTranslator(std::string_view regex) : rest_(regex) {}

  std::optional<ExtendedRegex> run() {
    if (std::ranges::any_of(rest_, [](char c) { return (c < ' ' || c > '~') && c != '\t'; }))
      return std::nullopt;
    while (!rest_.empty()) {
      if (!(take("\\") ? read_escape() : take("[") ? read_bracket() : read_plain())) return std::nullopt;
    }
    return ExtendedRegex{joined(), spans_lines_};
  }

 private:
  enum class Kind {
    /// Matches one character, which is always one of a word.
    kWord,
    /// A negated class, which in RE2 matches any character beyond ASCII, and in grep one byte of it.
    kNegated,
    kBoundary,
    kAnchor,
    kRepeat,
    kOpen,
    kOr,
    kClose,
    kOther,
  };
  struct Token {
    Kind kind;
    std::string text;
  };

  static std::string_view class_of(char c) {
    return c == 'w' ? "A-Za-z0-9_" : c == 'd' ? "0-9" : c == 's' ? "[:space:]" : "";
  }
  static bool is_punctuation(char c) { return std::ispunct(static_cast<unsigned char>(c)) != 0; }
  static bool is_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

  bool take(std::string_view start) {
    if (!rest_.starts_with(start)) return false;
    rest_.remove_prefix(start.size());
    return true;
  }
  char next() {
    const char c = rest_.empty() ? '\0' : rest_.front();
    rest_.remove_prefix(rest_.empty() ? 0 : 1);
    return c;
  }
  bool add(Kind kind, std::string text) {
    tokens_.push_back({kind, std::move(text)});
    return true;
  }
  [[nodiscard]] bool is_at(std::size_t at, Kind kind) const {
    return at < tokens_.size() && tokens_[at].kind == kind;
  }

  /// The length of the repeat that comes next, or 0. To RE2, a brace that starts no valid count is a literal.
  [[nodiscard]] std::size_t repeat_length() const {
    if (rest_.find_first_of("*+?") == 0) return 1;
    const std::size_t end = rest_.find_first_not_of("0123456789,", 1);
    if (!rest_.starts_with('{') || end == std::string_view::npos || rest_[end] != '}') return 0;
    const std::string_view counts = rest_.substr(1, end - 1);
    const auto is_count = [](std::string_view text) {
      return text == "0" || (!text.empty() && text[0] > '0');
    };
    const std::size_t comma = std::min(counts.find(','), counts.size());
    const std::string_view most = counts.substr(std::min(comma + 1, counts.size()));
    const bool is_valid = is_count(counts.substr(0, comma)) && (most.empty() || is_count(most)) &&
                          std::ranges::count(counts, ',') <= 1;
    return is_valid ? end + 1 : 0;
  }

  /// Reads a token that is neither an escape nor a bracket. `(?:` becomes `(`, and a lazy repeat a greedy
  /// one. Like read_escape() and read_bracket(), it returns false if there is no translation.
  bool read_plain() {
    if (const std::size_t length = repeat_length(); length != 0) {
      const std::string repeat(rest_.substr(0, length));
      rest_.remove_prefix(length);
      take("?");
      const std::size_t last = tokens_.size() - 1;
      if (!is_at(last, Kind::kBoundary) && !is_at(last, Kind::kAnchor)) return add(Kind::kRepeat, repeat);
      // POSIX cannot repeat these. Without them the expression matches more, which is safe.
      tokens_.pop_back();
      return true;
    }
    const char c = next();
    switch (c) {
      case '(':
        return (take("?:") || !rest_.starts_with('?')) && add(Kind::kOpen, "(");
      case '|':
        return add(Kind::kOr, "|");
      case ')':
        return add(Kind::kClose, ")");
      case '^':
      case '$':
        return add(Kind::kAnchor, {c});
      case '{':
        return add(Kind::kOther, "[{]");
      // grep's dot matches one byte. A run of non-printable bytes covers a character of several.
      case '.':
        return add(Kind::kOther, "([^[:print:]]+|.)");
      default:
        return add(is_word(c) ? Kind::kWord : Kind::kOther, {c});
    }
  }

  /// Reads what follows a backslash.
  bool read_escape() {
    const char c = next();
    if (c == 'b') return add(Kind::kBoundary, "");
    if (is_punctuation(c))
      return add(Kind::kOther, c == '^' || c == '\\' ? std::string{'\\', c} : std::string{'[', c, ']'});
    const bool is_negated = std::isupper(c) != 0;
    const std::string_view members = class_of(static_cast<char>(std::tolower(c)));
    spans_lines_ |= c == 's' || c == 'W' || c == 'D';
    return !members.empty() && add(is_negated ? Kind::kNegated
                                   : c == 's' ? Kind::kOther
                                              : Kind::kWord,
                                   sformat("[{}{}]", is_negated ? "^" : "", members));
  }

  /// Reads one character in a bracket. Returns 0 for one that grep could take for something else there.
  char read_member() {
    const bool is_escaped = take("\\");
    const char c = next();
    return c == '[' || c == ']' || (is_escaped && (!is_punctuation(c) || c == '^')) ? '\0' : c;
  }

  /// Reads what follows a `[`. A backslash is not special in POSIX brackets, so escapes are expanded and a
  /// literal dash is moved to an end.
  bool read_bracket() {
    const bool is_negated = take("^");
    std::string members;
    bool has_dash = false;
    bool has_new_line = false;
    bool is_all_word = true;
    const auto starts_range = [&] { return !rest_.starts_with("-]") && take("-"); };
    while (!take("]")) {
      if (rest_.size() > 1 && rest_[0] == '\\' && !class_of(rest_[1]).empty()) {
        members += class_of(rest_[1]);
        has_new_line |= rest_[1] == 's';
        is_all_word &= rest_[1] != 's';
        rest_.remove_prefix(2);
      } else if (is_negated && take("\\n")) {
        has_new_line = true;
        if (starts_range()) return false;
      } else {
        char first = read_member();
        char last = starts_range() ? read_member() : first;
        if (first == '\0' || last == '\0' || (first != last && first == '\t')) return false;
        for (char c = first; c <= last; ++c) is_all_word &= is_word(c);
        has_dash |= first == '-' || last == '-';
        if (first == '-') ++first;
        if (last == '-') --last;
        if (first <= last) members += first == last ? std::string{first} : std::string{first, '-', last};
      }
    }
    // A dash is literal at either end, and a caret anywhere but at the start.
    if (has_dash) members.insert(members.starts_with('^') ? 0 : members.size(), 1, '-');
    spans_lines_ |= has_new_line != is_negated;
    if (members.empty() || members.starts_with('^')) return false;
    return add(is_negated    ? Kind::kNegated
               : is_all_word ? Kind::kWord
                             : Kind::kOther,
               sformat("[{}{}]", is_negated ? "^" : "", members));
  }

  /// Whether every match of the tokens from `at` on is sure to start with a word's character.
  [[nodiscard]] bool starts_word(std::size_t at) const {
    if (is_at(at, Kind::kOpen)) {
      for (int depth = 0; at < tokens_.size(); ++at) {
        depth += is_at(at, Kind::kOpen) ? 1 : is_at(at, Kind::kClose) ? -1 : 0;
        if (depth == 0) break;
        const bool starts_alternative = depth == 1 && (is_at(at, Kind::kOpen) || is_at(at, Kind::kOr));
        if (starts_alternative && !starts_word(at + 1)) return false;
      }
    } else if (!is_at(at, Kind::kWord)) {
      return false;
    }
    return !is_at(at + 1, Kind::kRepeat) || tokens_[at + 1].text == "+" ||
           (tokens_[at + 1].text.starts_with('{') && !tokens_[at + 1].text.starts_with("{0"));
  }

  /// Whether the token at `at` is a negated class with `*` or `+`, which matches any run of bytes beyond
  /// ASCII.
  [[nodiscard]] bool takes_any_bytes(std::size_t at) const {
    return is_at(at, Kind::kNegated) && is_at(at + 1, Kind::kRepeat) &&
           (tokens_[at + 1].text == "*" || tokens_[at + 1].text == "+");
  }

  [[nodiscard]] std::string joined() const {
    std::string text;
    int depth = 0;
    for (std::size_t at = 0; at < tokens_.size(); ++at) {
      const Token& token = tokens_[at];
      depth += token.kind == Kind::kOpen ? 1 : token.kind == Kind::kClose ? -1 : 0;
      if (token.kind == Kind::kBoundary) {
        // POSIX has no `\b`. What stands in for it takes up a character, so it fits only before a word at the
        // start of a match. Elsewhere it is dropped.
        const bool starts_match = depth == 0 && (at == 0 || is_at(at - 1, Kind::kOr));
        if (starts_match && starts_word(at + 1)) text += "(^|[^A-Za-z0-9_])";
      } else if (token.kind == Kind::kNegated && !takes_any_bytes(at) && !takes_any_bytes(at + 1)) {
        // Nothing else would match the further bytes of a character.
        text += sformat("({}[^[:print:]]*)", token.text);
      } else {
        text += token.text;
      }
    }
    return text;
  }

  std::string_view rest_;
  std::vector<Token> tokens_;
  bool spans_lines_ = false;
};

}  // namespace

std::optional<ExtendedRegex> extended_regex(std::string_view regex) { return GrepTranslator(regex).run(); }

}  // namespace dshc
