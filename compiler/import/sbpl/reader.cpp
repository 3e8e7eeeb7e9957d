#include "compiler/import/sbpl/reader.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <charconv>

#include "grammar/support/limits.hpp"
#include "grammar/support/text.hpp"

namespace dshc::sbpl {
namespace {

/// The longest string that Apple's compiler accepts, as measured on macOS 26. A string that is one byte
/// longer makes it reject the whole profile.
constexpr std::size_t kLongestString = 1023;

class Reader {
 public:
  explicit Reader(const Source& source) : source_(source), text_(source.text()) {
    // A profile that a C++ program includes is wrapped in a raw string literal.
    std::string delimiter;
    if (RE2::PartialMatch(source.text(), R"re(^R"([^(\s]*)\()re", &delimiter)) {
      at_ = delimiter.size() + 3;
      text_ = text_.substr(0, text_.rfind(")" + delimiter + '"'));
    }
  }

  std::vector<Datum> all() {
    std::vector<Datum> forms;
    while (skip()) forms.push_back(datum(0));
    return forms;
  }

 private:
  [[noreturn]] void fail(std::size_t begin, std::string message) const {
    throw Invalid{{&source_, begin, std::min(begin + 1, text_.size())}, std::move(message)};
  }

  /// Skips space and comments, and says whether anything is left.
  bool skip() {
    while ((at_ = std::min(text_.find_first_not_of(" \t\n\f", at_), text_.size())) < text_.size()) {
      if (text_[at_] == ';') {
        at_ = text_.find('\n', at_);
      } else if (text_.substr(at_).starts_with("#|")) {
        const std::size_t end = text_.find("|#", at_ + 2);
        if (end == std::string_view::npos) fail(at_, "this comment is not closed");
        at_ = end + 2;
      } else {
        break;
      }
    }
    return at_ < text_.size();
  }

  Datum datum(std::size_t depth) {
    const std::size_t begin = at_;
    if (depth > limits::kDepth || ++count_ > 2 * limits::kPolicyWords) {
      throw Invalid{{&source_, begin, begin + 1},
                    sformat("more than the limit of {} values, or of {} levels", 2 * limits::kPolicyWords,
                            limits::kDepth)};
    }
    Datum result{Datum::Kind::kList, {}};
    if (text_[at_] == ')') fail(begin, "this `)` closes nothing");
    if (text_[at_] == '(') {
      for (++at_; skip() && text_[at_] != ')';) result.items.push_back(datum(depth + 1));
      if (at_++ == text_.size()) fail(begin, "this `(` is not closed");
    } else if (const std::string_view quotation = take_quotation(); !quotation.empty()) {
      if (!skip()) fail(begin, "nothing follows this quote");
      result.items.push_back({Datum::Kind::kSymbol, {&source_, begin, begin + 1}, std::string(quotation)});
      result.items.push_back(datum(depth + 1));
    } else if (text_[at_] == '"' || text_.substr(at_).starts_with("#\"")) {
      result = {Datum::Kind::kString, {}, string()};
    } else {
      // A character such as `#\(` may be one that would end a symbol.
      if (text_.substr(at_).starts_with("#\\")) at_ += 3;
      at_ = std::min(text_.find_first_of(" \t\n\f();\"", at_), text_.size());
      result = {Datum::Kind::kSymbol, {}, std::string(text_.substr(begin, at_ - begin))};
    }
    result.span = {&source_, begin, at_};
    return result;
  }

  /// Consumes a mark of quotation, and returns the name of its form; or "" if there is none.
  std::string_view take_quotation() {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kMarks{
        {{"'", "quote"}, {"`", "quasiquote"}, {",@", "unquote-splicing"}, {",", "unquote"}}};
    for (const auto& [mark, name] : kMarks) {
      if (!text_.substr(at_).starts_with(mark)) continue;
      at_ += mark.size();
      return name;
    }
    return "";
  }

  /// Reads a string literal. In the raw form `#"..."`, a backslash is an ordinary character.
  std::string string() {
    const std::size_t begin = at_;
    const bool raw = text_[at_] == '#';
    std::string value;
    for (at_ += raw ? 2 : 1; at_ < text_.size() && text_[at_] != '"';) {
      const char c = text_[at_++];
      value += c == '\\' && !raw && at_ < text_.size() ? escape() : c;
    }
    if (at_++ == text_.size()) fail(begin, "this string is not closed");
    if (value.size() > kLongestString) fail(begin, "this string is longer than 1023 bytes");
    return value;
  }

  /// Decodes the escape after a backslash. An unknown escape stands for the character itself.
  char escape() {
    const char c = text_[at_++];
    const bool octal = c >= '0' && c <= '7';
    if (c != 'x' && !octal) return c == 'n' ? '\n' : c == 't' ? '\t' : c == 'r' ? '\r' : c;
    const std::string_view digits = octal ? text_.substr(--at_, 3) : text_.substr(at_, 2);
    unsigned char value = 0;
    const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), value, octal ? 8 : 16);
    if (parsed.ec != std::errc{}) fail(at_, "this escape is no byte");
    at_ += static_cast<std::size_t>(parsed.ptr - digits.data());
    return static_cast<char>(value);
  }

  const Source& source_;
  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t count_ = 0;
};

}  // namespace

Invalid Invalid::undefined(const Span& where, const std::string& name) {
  return {where, sformat("`{}` is not defined", abbreviated(name))};
}

Invalid Invalid::wrong_arity(const Span& call) {
  return {call, "this call has the wrong number of arguments"};
}

std::vector<Datum> read(const Source& source) { return Reader(source).all(); }

}  // namespace dshc::sbpl
