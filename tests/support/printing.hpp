// How values appear in the message of a failed check.
#pragma once

#include <doctest/doctest.h>

#include <cstddef>
#include <iosfwd>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace test {

/// `text` with its middle left out, if it is longer than `limit` bytes.
std::string abridged(std::string_view text, std::size_t limit = 2000);

/// `text` with a bar before each line, so that it stands apart from the message around it. Control characters
/// are written as `\xNN`, because some tests use sequences that a terminal would obey.
std::string as_block(std::string_view text);

/// `word` as one word of a shell command, in quotes if it needs them.
std::string as_shell_word(const std::string& word);

/// The answer of has(). It converts to bool, and in a failed check it prints the part and the text.
struct TextSearch {
  bool found;
  std::string part;
  /// The text that was searched. Of a long text, only what surrounds the match, or else both ends.
  std::string excerpt;

  operator bool() const { return found; }
};
std::ostream& operator<<(std::ostream& stream, const TextSearch& search);

/// Whether `text` contains `part`.
TextSearch has(const std::string& text, const std::string& part);

/// Prints a container as `{a, b}`.
template <typename Container>
struct ListPrinter {
  static doctest::String convert(const Container& items) {
    doctest::String text = "{";
    const char* separator = "";
    for (const auto& item : items) {
      text += separator + doctest::toString(item);
      separator = ", ";
    }
    return text + "}";
  }
};

}  // namespace test

// Left to itself, doctest prints a container as `{?}`, and a C string as its address.
template <typename T>
struct doctest::StringMaker<std::vector<T>> : test::ListPrinter<std::vector<T>> {};
template <typename T, typename Less>
struct doctest::StringMaker<std::set<T, Less>> : test::ListPrinter<std::set<T, Less>> {};
template <>
struct doctest::StringMaker<const char*> {
  static String convert(const char* text) { return text == nullptr ? "nullptr" : text; }
};
