// Formats a policy by printing its syntax tree. The tree has no comments or blank lines, so the printer looks
// them up in the source text, and prints each before the statement or item that followed it there.
#include "grammar/syntax/formatter.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "grammar/syntax/parser.hpp"

namespace dshc {
namespace {

using syntax::Kind, syntax::Statement;
using SyntaxItems = std::vector<syntax::Item>;

constexpr std::size_t kLineWidth = 110;

/// The source offsets of what the syntax tree omits. `comments` has the offset of each comment's `#`. `marks`
/// has the offset of each `{`, `}`, `[`, `]` and `,` outside strings and comments.
struct Trivia {
  std::deque<std::size_t> comments;
  std::vector<std::size_t> marks;

  explicit Trivia(const std::string& text) {
    for (std::size_t at = 0; (at = text.find_first_of("\"'#{}[],", at)) != std::string::npos; ++at) {
      if (text[at] == '#') comments.push_back(at);
      if (text[at] == '#' || text[at] == '"' || text[at] == '\'') {
        at = std::min(text.find(text[at] == '#' ? '\n' : text[at], at + 1), text.size());
      } else {
        marks.push_back(at);
      }
    }
  }
};

std::string comment_at(const std::string& text, std::size_t at) {
  const std::string line = text.substr(at, text.find('\n', at) - at);
  return line.substr(0, line.find_last_not_of(" \t") + 1);
}

/// Quotes `text` as a policy string. It uses double quotes, unless single quotes avoid having to
/// escape a quote.
std::string string_token(const std::string& text) {
  return text.find('"') != std::string::npos && text.find('\'') == std::string::npos ? "'" + text + "'"
                                                                                     : policy_string(text);
}

std::string item_token(const syntax::Item& item) {
  if (item.kind == syntax::Item::Kind::kString) return string_token(item.word.text);
  return item.kind == syntax::Item::Kind::kSet ? item.word.text : fold_case(item.word.text);
}

/// Joins the statement's `words` with commas. Axes, systems and the qualifiers `env` and `service` ignore
/// case, and are printed in lower case. The names of modes and targets are printed as written.
std::string words_of(const Statement& statement) {
  const bool names = statement.kind == Kind::kWhenMode || statement.kind == Kind::kEscalate ||
                     statement.kind == Kind::kAccept;
  std::vector<std::string> words;
  words.reserve(statement.words.size());
  for (const syntax::Word& word : statement.words) words.push_back(names ? word.text : fold_case(word.text));
  return join(words, ", ");
}

/// Returns the text of a statement up to, but not including, its items, reason or block.
std::string heading_of(const Statement& s) {
  const std::string& name = s.name.text;
  const std::string value = s.value ? string_token(s.value->text) : "";
  const std::string words = s.words.empty() ? "" : " " + words_of(s);
  switch (s.kind) {
    case Kind::kVersion:
      return "dsh " + name;
    case Kind::kUse:
      return "use " + value;
    case Kind::kSystems:
      return "systems" + words;
    case Kind::kCeiling:
      return "ceiling " + value;
    case Kind::kParam:
      return "param " + name + (s.from_env ? " from env" : "") + (s.value ? " = " + value : "");
    case Kind::kSet:
      return "set " + name + " =";
    case Kind::kAllow:
      return "allow" + words;
    case Kind::kDeny:
      return "deny" + words;
    case Kind::kSecret:
      return "secret" + words;
    case Kind::kSecretValue:
      return "secret value " + value;
    case Kind::kExpose:
      return "expose" + words;
    case Kind::kSetenv:
      return "setenv " + name + " = " + value;
    case Kind::kCredential:
      return "credential " + name + (s.value ? " from " + value : "") + " for";
    case Kind::kCreate:
      return "create";
    case Kind::kMode:
      return "mode " + name + (s.reason ? " unconfined" : "");
    case Kind::kDefaultMode:
      return "default mode " + name;
    case Kind::kEscalate:
      return "escalate " + name + " ->" + words;
    case Kind::kApproval:
      return "approval " + fold_case(name);
    case Kind::kWhenSystem:
      return "when" + words;
    case Kind::kWhenMode:
      return "when mode" + words;
    case Kind::kAssertAllow:
      return "assert allow" + words;
    case Kind::kAssertDeny:
      return "assert deny" + words;
    case Kind::kAccept:
      return "accept " + name + (words.empty() ? "" : " on" + words);
  }
  throw InternalError("a statement of no kind");
}

/// Prints statements into a list of lines. Comments are taken off the front of `trivia_.comments` as
/// they are printed.
class Printer {
 public:
  explicit Printer(const Source& source) : text_(source.text()), trivia_(text_) {}

  std::string run(const std::vector<Statement>& statements) {
    for (const Statement& each : statements) statement(each);
    comments_before(text_.size());
    return lines_.empty() ? "" : join(lines_, "\n") + "\n";
  }

 private:
  /// Returns the offset of the first punctuation mark at or after `offset`, provided that this mark is
  /// the character `mark`.
  [[nodiscard]] std::optional<std::size_t> mark_after(std::size_t offset, char mark) const {
    const auto next = std::ranges::lower_bound(trivia_.marks, offset);
    return next != trivia_.marks.end() && text_[*next] == mark ? std::optional(*next) : std::nullopt;
  }

  /// Counts the newlines in the white space that directly precedes `offset`. The start of the file counts as
  /// a newline. A count of 0 means that other text precedes on the same line, and 2 or more means
  /// a blank line.
  [[nodiscard]] std::size_t breaks_before(std::size_t offset) const {
    std::size_t breaks = 0;
    for (std::string_view before(text_.data(), offset); !before.empty();) {
      const std::size_t size = before.ends_with("\u00A0")                                 ? 2
                               : before.ends_with("\u2007") || before.ends_with("\u202F") ? 3
                                                                                          : 1;
      if (size == 1 && std::string_view(" \t\n").find(before.back()) == std::string_view::npos) return breaks;
      breaks += before.back() == '\n' ? 1U : 0U;
      before.remove_suffix(size);
    }
    return breaks + 1;
  }

  /// Starts a new line with `text`. `after_gap` asks for a blank line before it, which is omitted at the
  /// start of a file, block or list.
  void line(const std::string& text, bool after_gap = false) {
    if (after_gap && !at_opening_) lines_.emplace_back();
    lines_.push_back(std::string(2 * depth_, ' ') + text);
    at_opening_ = false;
    commented_ = text.starts_with('#');
  }

  /// Prints the remaining comments that start before `offset`. A comment that followed code on its line is
  /// appended to the last printed line, unless that line already has a comment or `own_lines` is set.
  void comments_before(std::size_t offset, bool own_lines = false) {
    for (; !trivia_.comments.empty() && trivia_.comments.front() < offset; trivia_.comments.pop_front()) {
      const std::size_t at = trivia_.comments.front();
      if (breaks_before(at) > 0 || commented_ || own_lines) {
        line(comment_at(text_, at), breaks_before(at) > 1);
      } else {
        lines_.back() += "  " + comment_at(text_, at);
        commented_ = true;
      }
    }
  }

  void open(char bracket) {
    lines_.back() += std::string{' ', bracket};
    ++depth_;
    at_opening_ = true;
  }

  void close(char bracket, std::size_t offset) {
    comments_before(offset);
    --depth_;
    line(std::string(1, bracket));
  }

  static std::string one_line(const SyntaxItems& items) {
    std::string text;
    for (const syntax::Item& item : items) text += (text.empty() ? " " : ", ") + item_token(item);
    return text;
  }

  /// Prints a list of items. The list stays on the current line unless it is too long, contains a comment, or
  /// has a comma after its last item; then it is printed in brackets, with a line for each item.
  ///
  /// `end` is the source offset before which comments belong to this list. `room_after` is the number of
  /// columns to leave free for what follows. `ambiguous` forces brackets even on a single line.
  void list(const SyntaxItems& items, std::size_t end, std::size_t room_after, bool ambiguous) {
    const bool commented = !trivia_.comments.empty() && trivia_.comments.front() < end;
    const auto comma = mark_after(items.back().word.span.end, ',');
    const bool too_long =
        items.size() > 1 && display_width(lines_.back() + one_line(items)) + room_after > kLineWidth;
    if (!commented && !(comma && *comma < end) && !too_long) {
      lines_.back() += ambiguous ? " [" + one_line(items).substr(1) + "]" : one_line(items);
      return;
    }
    open('[');
    for (const syntax::Item& item : items) {
      comments_before(item.word.span.begin);
      line(item_token(item) + ",", breaks_before(item.word.span.begin) > 1);
    }
    close(']', end);
  }

  /// Whether the statement's source text has a `[`. An empty list, `[]`, leaves no items in the tree, so its
  /// bracket is the only sign of it.
  [[nodiscard]] bool has_brackets(const Statement& s) const {
    const auto first = std::ranges::lower_bound(trivia_.marks, s.span.begin);
    return std::any_of(first, std::ranges::lower_bound(trivia_.marks, s.span.end),
                       [&](std::size_t at) { return text_[at] == '['; });
  }

  /// Prints the items of a statement, and then its exceptions.
  void lists(const Statement& s) {
    if (s.kind == Kind::kAccept && !s.items.empty()) lines_.back() += " for";
    const std::size_t end = s.excepts.empty() ? s.span.end : s.excepts.front().word.span.begin;
    if (!s.items.empty()) {
      const std::size_t last = s.items.back().word.span.end;
      const std::size_t next = mark_after(last, ',').value_or(last - 1) + 1;
      const std::size_t bracket = mark_after(next, ']').value_or(mark_after(next, '[').value_or(end));
      // Keep brackets around a list that starts with a set named `for`, `except` or `because`. After
      // `secret env`, for example, the bare name would be read as a keyword.
      const std::string first = fold_case(item_token(s.items.front()));
      const bool ambiguous = first == "for" || first == "except" || first == "because";
      list(s.items, s.excepts.empty() ? end : std::min(bracket, end),
           s.excepts.empty() ? 0 : std::string_view(" except [").size(), ambiguous);
    } else if (has_brackets(s)) {
      lines_.back() += s.kind == Kind::kAccept ? " for []" : " []";
    }
    if (s.excepts.empty()) return;
    lines_.back() += " except";
    list(s.excepts, s.span.end, 0, false);
  }

  void statement(const Statement& s) {
    comments_before(s.span.begin);
    // A statement without items is printed with no place for comments inside it, so move any such comments
    // above the statement.
    bool gap = breaks_before(s.span.begin) > 1;
    if (s.items.empty() && !trivia_.comments.empty() && trivia_.comments.front() < s.span.end) {
      if (std::exchange(gap, false) && !at_opening_) lines_.emplace_back();
      at_opening_ = true;
      comments_before(s.span.end, true);
    }
    line(heading_of(s), gap);
    lists(s);
    if (s.reason) {
      const std::string reason = "because " + string_token(s.reason->text);
      const bool fits = lines_.back().ends_with(" ]") || lines_.back() == "]" ||
                        display_width(lines_.back() + reason) < kLineWidth;
      if (fits) {
        lines_.back() += " " + reason;
      } else {
        line("  " + reason);
      }
    }
    printed_end_ = s.span.end;
    // Print the statement's block, if it has one. A mode's block is dropped if it has no
    // statements or comments.
    const auto brace = mark_after(s.span.end, '{');
    if (!brace || text_.find_first_of("\n;#", s.span.end) < *brace) return;
    printed_end_ = *brace + 1;
    if (s.kind == Kind::kMode && s.body.empty() &&
        (trivia_.comments.empty() || trivia_.comments.front() > *mark_after(printed_end_, '}'))) {
      printed_end_ = *mark_after(printed_end_, '}') + 1;
      return;
    }
    open('{');
    for (const Statement& inner : s.body) statement(inner);
    const std::size_t end = mark_after(printed_end_, '}').value();
    close('}', end);
    printed_end_ = end + 1;
  }

  const std::string& text_;
  Trivia trivia_;
  std::vector<std::string> lines_;
  std::size_t depth_ = 0;
  /// The source offset just after the last statement or brace that was printed.
  std::size_t printed_end_ = 0;
  /// Whether the next line is the first of the file, a block or a list, and so gets no blank line before it.
  bool at_opening_ = true;
  /// Whether the last line cannot take a trailing comment, because it has a comment or there is no line yet.
  bool commented_ = true;
};

/// Whether two syntax trees are equal, apart from their spans and from differences of case that
/// formatting may introduce.
bool same_statements(const std::vector<Statement>& left, const std::vector<Statement>& right) {
  const auto same_items = [](const SyntaxItems& a, const SyntaxItems& b) {
    return std::ranges::equal(a, b, {}, item_token, item_token);
  };
  const auto text = [](const std::optional<syntax::Word>& word) {
    return word ? std::optional(word->text) : std::nullopt;
  };
  return std::ranges::equal(left, right, [&](const Statement& a, const Statement& b) {
    return a.kind == b.kind && fold_case(a.name.text) == fold_case(b.name.text) &&
           text(a.value) == text(b.value) && text(a.reason) == text(b.reason) && a.from_env == b.from_env &&
           words_of(a) == words_of(b) && same_items(a.items, b.items) && same_items(a.excepts, b.excepts) &&
           same_statements(a.body, b.body);
  });
}

std::vector<std::string> comments_of(const Source& source) {
  std::vector<std::string> comments;
  for (const std::size_t at : Trivia(source.text()).comments)
    comments.push_back(comment_at(source.text(), at));
  return comments;
}

}  // namespace

std::string formatted(const Source& source, const std::vector<Statement>& statements) {
  const Source result(source.name(), Printer(source).run(statements));
  Diagnostics errors;
  if (!same_statements(statements, parse(result, errors)) || !errors.empty() ||
      comments_of(source) != comments_of(result)) {
    throw Failure(sformat("formatting `{}` would change what it says, so it is left as it is", source.name()),
                  "this is a fault in dshc; please report it with the policy");
  }
  return result.text();
}

}  // namespace dshc
