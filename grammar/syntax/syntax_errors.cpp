#include "grammar/syntax/syntax_errors.hpp"

#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc {
namespace {

/// The words of an "expected ..., found ..." error. `what` names the thing that was expected.
struct Wording {
  std::string_view what;
  std::string_view help;
  /// The keywords to suggest if the word that was found looks like a misspelling of one of them.
  std::vector<std::string> keywords{};
};

Wording wording(Expected expected) {
  switch (expected) {
    case Expected::kStatement:
      return {"a statement",
              "start a statement with a keyword such as `allow`, `deny` or `use`, and a comment with `#`",
              {"allow",  "deny",   "use",     "set",     "param",    "secret",    "expose",
               "setenv", "create", "mode",    "default", "escalate", "approval",  "when",
               "assert", "accept", "systems", "ceiling", "dsh",      "credential"}};
    case Expected::kEnd:
      return {"the end of the statement",
              "separate items with `,`, and statements with a new line or `;`",
              {"except", "because", "for", "on", "from", "unconfined"}};
    case Expected::kString:
      return {"a string", "put the text in double quotes"};
    case Expected::kName:
      return {"a name", "a name is a letter followed by letters, digits, `_` or `-`, without quotes"};
    case Expected::kAxis:
      return {"an axis", "write `read`, `write`, `exec`, `socket`, `connect`, `listen`, `env` or `service`"};
    case Expected::kItem:
      return {"an item", "write a string in double quotes, a set's name, `any`, `none` or `secrets`"};
    case Expected::kNumber:
      return {"a version number", "write `dsh 1`"};
    case Expected::kEquals:
      return {"`=`", "put `=` between the name and its value"};
    case Expected::kArrow:
      return {"`->`", "write `escalate FROM -> TO`"};
    case Expected::kBecause:
      return {"`because`", "give the reason: `because \"...\"`", {"because", "for", "on"}};
    case Expected::kFor:
      return {"`for`", "say where the key may go: `for \"https://HOST\"`", {"for", "from"}};
    case Expected::kEffect:
      return {"`allow` or `deny`", "write `assert allow` or `assert deny`", {"allow", "deny"}};
    case Expected::kMode:
      return {"`mode`", "write `default mode NAME`", {"mode"}};
    case Expected::kEnv:
      return {"`env`", "write `param NAME from env`", {"env"}};
    case Expected::kBlock:
      return {"`{`", "open the block with `{` on the same line"};
    case Expected::kListEnd:
      return {"`,` or `]`", "separate the items with `,`, and close the list with `]`"};
  }
  return {};
}

bool is_word_character(char32_t c) { return is_letter(c) || (c >= '0' && c <= '9') || c == '_' || c == '-'; }

std::size_t end_of_word(std::string_view text, std::size_t end) {
  for (std::size_t at = end; at < text.size() && is_word_character(decode(text, at));) end = at;
  return end;
}

/// Returns the span and the value of the first character in `within` that satisfies `wanted`.
template <typename Predicate>
std::optional<std::pair<Span, char32_t>> find_character(const Span& within, Predicate wanted) {
  const std::string_view text = within.source->text();
  for (std::size_t at = within.begin; at < within.end;) {
    const std::size_t begin = at;
    const char32_t c = decode(text, at);
    if (wanted(c)) return std::pair{Span{within.source, begin, at}, c};
  }
  return std::nullopt;
}

}  // namespace

Diagnostic syntax_error(const Source& source, std::size_t offset, Expected expected) {
  const std::string_view text = source.text();
  const Wording words = wording(expected);
  Diagnostic error{Code::kSyntaxError, {&source, offset, offset}, "", std::string(words.help)};
  const auto found = [&](std::string_view what) {
    error.message = sformat("expected {}, found {}", words.what, what);
    return error;
  };
  if (offset == text.size()) return found("the end of the file");
  const char32_t first = decode(text, error.span.end);
  if (first == '\n' || first == '#') return found("the end of the line");

  if (first == '"' || first == '\'') {
    const std::size_t stop = text.find_first_of(std::string{static_cast<char>(first), '\n'}, offset + 1);
    const bool closed = stop != std::string_view::npos && text[stop] != '\n';
    error.span.end = closed ? stop + 1 : std::min(stop, text.size());
    if (closed && expected != Expected::kString && expected != Expected::kItem) return found("a string");
    error.message = "this string is not closed";
    error.help = "close it on the same line; to include a quote, double it (there are no backslash escapes)";
    return error;
  }
  if ((first >= 0x2018 && first <= 0x201F) || is_invisible(first)) {
    error.code = Code::kInvalidCharacter;
    error.help = is_invisible(first) ? "delete it" : "use straight quotes: \"...\"";
    return found(describe(first));
  }
  if (!is_word_character(first)) {
    if (expected != Expected::kStatement &&
        std::u32string_view(U"/~$.*:").find(first) != std::u32string::npos) {
      error.help = "put paths, patterns and endpoints in double quotes";
    }
    return found(describe(first));
  }

  error.span.end = end_of_word(text, offset);
  const std::string word = abbreviated(error.span.text());
  const auto similar = closest(word, words.keywords);
  if (similar && *similar != fold_case(word)) {
    error.help = sformat("did you mean `{}`?", *similar);
    error.fix = Fix{error.span, *similar};
  }
  if (expected != Expected::kStatement) return found("`" + word + "`");
  error.code = Code::kUnknownWord;
  error.message = sformat("unknown statement `{}`", word);
  return error;
}

std::optional<Diagnostic> encoding_error(const Source& source) {
  const Span all{&source, 0, source.text().size()};
  if (const std::size_t at = source.text().find('\0'); at != std::string::npos) {
    return Diagnostic{Code::kInvalidText,
                      {&source, at, at + 1},
                      "this file holds a NUL byte: it is binary, or UTF-16 without a byte-order mark",
                      "name a policy file, saved as UTF-8"};
  }
  const auto bad = find_character(all, is_stray_byte);
  if (!bad) return std::nullopt;
  return Diagnostic{Code::kInvalidText, bad->first,
                    sformat("byte 0x{:02X} is not valid UTF-8", static_cast<unsigned>(bad->second & 0xFFU)),
                    "save the file as UTF-8"};
}

std::optional<Diagnostic> string_error(const Span& token) {
  const auto bad = find_character(token, [](char32_t c) { return (c < ' ' || c > '~') && is_invisible(c); });
  if (!bad) return std::nullopt;
  return Diagnostic{Code::kInvalidCharacter, bad->first,
                    sformat("this string holds {}", describe(bad->second)),
                    "delete it, or write `?` if a file's name really has it"};
}

std::optional<Diagnostic> comment_error(const Span& comment) {
  const auto bad =
      find_character(comment, [](char32_t c) { return c == 0x85 || c == 0x2028 || c == 0x2029; });
  if (!bad) return std::nullopt;
  return Diagnostic{Code::kInvalidCharacter, bad->first,
                    sformat("this comment holds {}, which does not end it", describe(bad->second)),
                    "replace it with an ordinary line break"};
}

}  // namespace dshc
