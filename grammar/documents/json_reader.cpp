// Implements read_json() of document.hpp with the event (SAX) parser of nlohmann/json.
#include <nlohmann/json.hpp>

#include "grammar/documents/document.hpp"
#include "grammar/support/text.hpp"

namespace dshc {
namespace {

/// An input iterator that records in `*reached` how far the parser has read. The parser's events carry no
/// positions, so the spans of nodes are worked out from this record.
struct TrackedByte {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char* at;
  const char** reached;

  reference operator*() const { return *at; }
  TrackedByte& operator++() {
    *reached = ++at;
    return *this;
  }
  bool operator==(const TrackedByte& other) const { return at == other.at; }
};

/// The SAX handler, which passes each value to a NodeBuilder together with its span.
struct JsonEvents {
  const Source& source;
  /// The text that the parser reads. It has the same offsets as the source's.
  const std::string& text;
  const char* reached = text.data();
  /// The offset at which the previous token ended.
  std::size_t passed = 0;
  NodeBuilder builder{};

  /// Returns the span of the token that the parser has just read: the text since the previous token, without
  /// leading separators and comments. `looked_ahead` is set for a number, because the parser finds the end of
  /// a number by reading one character past it.
  Span token(bool looked_ahead = false) {
    auto end = static_cast<std::size_t>(reached - text.data());
    if (looked_ahead && std::isdigit(static_cast<unsigned char>(text[end - 1])) == 0) --end;
    std::size_t begin = text.find_first_not_of(" \t\n,:", passed);
    while (text[begin] == '/')
      begin = text.find_first_not_of(
          " \t\n,:", text[begin + 1] == '/' ? text.find('\n', begin) : text.find("*/", begin + 2) + 2);
    passed = end;
    return {&source, begin, end};
  }

  bool add(Node::Kind kind, std::string value = "") {
    const Span span = token(kind == Node::Kind::kNumber);
    builder.add({kind, span, kind == Node::Kind::kString ? std::move(value) : std::string(span.text())});
    return true;
  }

  bool close() {
    token();
    builder.close();
    return true;
  }

  bool null() { return add(Node::Kind::kNull); }
  bool boolean(bool /*value*/) { return add(Node::Kind::kBoolean); }
  bool number_integer(std::int64_t /*value*/) { return add(Node::Kind::kNumber); }
  bool number_unsigned(std::uint64_t /*value*/) { return add(Node::Kind::kNumber); }
  bool number_float(double /*value*/, const std::string& /*text*/) { return add(Node::Kind::kNumber); }
  bool string(std::string& value) { return add(Node::Kind::kString, std::move(value)); }
  bool key(std::string& value) { return string(value); }
  static bool binary(nlohmann::json::binary_t& /*bytes*/) { return false; }
  bool start_object(std::size_t /*size*/) { return add(Node::Kind::kMap); }
  bool start_array(std::size_t /*size*/) { return add(Node::Kind::kList); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool parse_error(std::size_t position, const std::string& /*token*/, const std::exception& error) {
    // Keep only the cause from the library's message. The message goes on to quote the text that was read
    // last, which may be a credential.
    std::string cause = error.what();
    cause.erase(0, cause.find(" - ") == std::string::npos ? cause.find("] ") + 2 : cause.find(" - ") + 3);
    const std::size_t at = std::min(position - std::min<std::size_t>(position, 1), source.text().size());
    throw BadDocument{{&source, at, std::min(at + 1, source.text().size())},
                      "this is not JSON: " + abbreviated(cause.substr(0, cause.find("; last read"))),
                      "look for a missing or extra comma or quote; JSON has no comments"};
  }
};

/// Replaces each trailing comma of a list or object with a space, which keeps the offsets. The version of
/// nlohmann/json in use has no option to accept such commas.
std::string without_trailing_commas(std::string text) {
  std::size_t comma = std::string::npos;
  bool follows_item = false;
  for (std::size_t at = 0; (at = text.find_first_not_of(" \t\n", at)) != std::string::npos; ++at) {
    if (text[at] == '/' && (text[at + 1] == '/' || text[at + 1] == '*')) {
      const bool is_line = text[at + 1] == '/';
      at = std::min(text.find(is_line ? "\n" : "*/", at + 2), text.size()) + (is_line ? 0 : 1);
      continue;
    }
    if (comma != std::string::npos && (text[at] == ']' || text[at] == '}')) text[comma] = ' ';
    comma = text[at] == ',' && follows_item ? at : std::string::npos;
    follows_item = std::string_view(",[{:").find(text[at]) == std::string_view::npos;
    if (text[at] != '"') continue;
    for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1U : 0U;
  }
  return text;
}

}  // namespace

Node read_json(const Source& source, JsonExtras extras) {
  const std::string text =
      extras == JsonExtras::kCommas ? without_trailing_commas(source.text()) : source.text();
  JsonEvents events{source, text};
  // Reject NUL bytes here, because the library would treat the first as the end of the input.
  if (const std::size_t nul = text.find('\0'); nul != std::string::npos)
    throw BadDocument{{&source, nul, nul + 1}, "this is not JSON: it holds a NUL byte", "save it as UTF-8"};
  nlohmann::json::sax_parse(TrackedByte{text.data(), &events.reached},
                            TrackedByte{text.data() + text.size(), &events.reached}, &events,
                            nlohmann::json::input_format_t::json, true, extras != JsonExtras::kNone);
  return events.builder.finish(source);
}

}  // namespace dshc
