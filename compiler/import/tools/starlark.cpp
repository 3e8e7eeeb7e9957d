#include "compiler/import/tools/starlark.hpp"

#include <map>

#include "grammar/support/limits.hpp"
#include "grammar/support/text.hpp"

namespace dshc::import {
namespace {

class StarlarkReader {
 public:
  explicit StarlarkReader(const Source& source) : source_(source), text_(source.text()) {}

  std::vector<Node> run() {
    block(0, 0);
    return std::move(calls_);
  }

 private:
  [[noreturn]] void fail(const std::string& expected) const {
    throw BadDocument{
        span_from(at_, std::min(at_ + 1, text_.size())), "expected " + expected,
        "dshc reads calls, strings, lists, `+`, variables and `for`; write the rules with those"};
  }

  [[nodiscard]] Span span_from(std::size_t begin, std::size_t end) const { return {&source_, begin, end}; }

  void spend(const Node& value, std::size_t depth = 0) {
    if ((work_ += 1 + value.text.size() / 64) > limits::kPolicyWords || depth > limits::kDepth)
      throw BadDocument{
          value.span,
          sformat("more than the limit of {} values, or of {} levels", limits::kPolicyWords, limits::kDepth),
          "split the file", Code::kLimitExceeded};
    for (const Node& child : value.children) spend(child, depth + 1);
  }

  /// Skips space and comments, and inside brackets the ends of lines too.
  void skip(bool across_lines) {
    while ((at_ = std::min(text_.find_first_not_of(across_lines ? " \t\n" : " \t", at_), text_.size())) <
               text_.size() &&
           text_[at_] == '#')
      at_ = text_.find('\n', at_);
  }

  bool take(char c) {
    skip(depth_ > 0);
    return text_[at_] == c && ++at_ != 0;
  }

  std::string name() {
    skip(depth_ > 0);
    const std::size_t begin = at_;
    while (std::isalnum(static_cast<unsigned char>(text_[at_])) != 0 || text_[at_] == '_') ++at_;
    return text_.substr(begin, at_ - begin);
  }

  /// Runs the statements that are indented by at least `indent`.
  void block(std::size_t indent, std::size_t level) {
    for (skip(true); at_ < text_.size(); skip(true)) {
      const std::size_t own = at_ - (text_.rfind('\n', at_) + 1);
      if (own < indent) return;
      const std::size_t begin = at_;
      const std::string word = name();
      if (word == "for") {
        loop(own, level);
        continue;
      }
      if (!word.empty() && take('=')) {
        variables_[word] = expression();
      } else if (!word.empty() && take('(')) {
        calls_.push_back(items(')', begin));
        calls_.back().text = word;
      } else {
        at_ = begin;
        if (!word.empty() || (text_[at_] != '"' && text_[at_] != '\''))
          fail("a call such as `prefix_rule(...)`");
        expression();
      }
      if (!take('\n') && at_ < text_.size()) fail("the end of the line");
    }
  }

  void loop(std::size_t indent, std::size_t level) {
    const std::string variable = name();
    if (variable.empty() || name() != "in" || level == limits::kDepth) fail("`for NAME in LIST:`");
    const Node list = expression();
    if (!take(':') || list.elements().empty()) fail("`:` after a list that is not empty");
    const std::size_t body = at_;
    for (const Node& element : list.elements()) {
      spend(element);
      variables_[variable] = element;
      at_ = body;
      block(indent + 1, level + 1);
      work_ += (at_ - body) / 64;
    }
  }

  /// The items up to `close`, whose opening bracket has been consumed.
  Node items(char close, std::size_t begin) {
    Node list{Node::Kind::kList};
    if (++depth_ > limits::kDepth) fail("fewer levels of brackets");
    while (!take(close)) {
      const std::size_t start = at_;
      const std::string key = name();
      const bool is_named = close == ')' && !key.empty() && take('=');
      if (!is_named) at_ = start;
      Node& item = list.children.emplace_back(expression());
      item.key = is_named ? key : "";
      item.key_span = is_named ? span_from(start, start + key.size()) : item.span;
      if (!take(',') && text_[at_] != close) fail(sformat("`,` or `{}`", close));
    }
    --depth_;
    list.span = span_from(begin, at_);
    return list;
  }

  Node expression() {
    Node sum = operand();
    while (take('+')) {
      const Node next = operand();
      if (next.kind != sum.kind)
        next.refuse("this cannot be added to what precedes it", "add two lists or two strings");
      sum.text += next.text;
      std::ranges::copy(next.children, std::back_inserter(sum.children));
    }
    return sum;
  }

  Node operand() {
    skip(depth_ > 0);
    const std::size_t begin = at_;
    if (take('[')) return items(']', begin);
    const std::string word = name();
    Node value;
    if ((word.empty() || word == "r") && (text_[at_] == '"' || text_[at_] == '\'')) {
      value = {Node::Kind::kString, {}, string(word == "r")};
      value.span = span_from(begin, at_);
    } else if (variables_.contains(word)) {
      value = variables_.at(word);
    } else if (word != "None") {
      at_ = begin;
      fail("a string, a list, or a variable that has been set");
    }
    spend(value);
    return value;
  }

  std::string string(bool is_raw) {
    const std::size_t begin = at_;
    const std::string triple(3, text_[at_]);
    const std::string quote = text_.compare(at_, 3, triple) == 0 ? triple : triple.substr(2);
    std::string value;
    for (at_ += quote.size(); text_.compare(at_, quote.size(), quote) != 0; ++at_) {
      if (at_ + 1 >= text_.size() || (text_[at_] == '\n' && quote != triple)) {
        at_ = begin;
        fail("this string to be closed");
      }
      if (text_[at_] != '\\') {
        value += text_[at_];
        continue;
      }
      constexpr std::string_view kEscapes = "nt\\\"'";
      const std::size_t escape = kEscapes.find(text_[++at_]);
      if (!is_raw && std::string_view("01234567abfrvxuU").find(text_[at_]) != std::string_view::npos)
        fail("the character itself, and not this escape");
      value += is_raw || escape == std::string_view::npos
                   ? text_.substr(at_ - 1, 2)
                   : std::string(1, std::string_view("\n\t\\\"'")[escape]);
    }
    at_ += quote.size();
    return value;
  }

  const Source& source_;
  const std::string& text_;
  std::size_t at_ = 0;
  /// How many brackets are open.
  std::size_t depth_ = 0;
  std::size_t work_ = 0;
  std::map<std::string, Node> variables_;
  std::vector<Node> calls_;
};

}  // namespace

std::vector<Node> read_starlark_calls(const Source& source) { return StarlarkReader(source).run(); }

}  // namespace dshc::import
