#include "tests/support/printing.hpp"

#include <fmt/core.h>

#include <ostream>

namespace test {
namespace {

std::string with_controls_escaped(std::string_view text) {
  std::string shown;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    shown += (byte < ' ' && c != '\t') || byte == 0x7F ? fmt::format("\\x{:02X}", byte) : std::string(1, c);
  }
  return shown;
}

}  // namespace

std::string abridged(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return std::string(text);
  const std::size_t kept = limit / 2;
  return fmt::format("{}[... {} bytes left out ...]{}", text.substr(0, kept), text.size() - 2 * kept,
                     text.substr(text.size() - kept));
}

std::string as_block(std::string_view text) {
  std::string block;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    block += "    | " + with_controls_escaped(line) + "\n";
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return block;
}

std::string as_shell_word(const std::string& word) {
  const char* harmless = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=/.,:@%";
  if (!word.empty() && word.find_first_not_of(harmless) == std::string::npos) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

std::ostream& operator<<(std::ostream& stream, const TextSearch& search) {
  stream << '"' << with_controls_escaped(search.part) << (search.found ? "\" is in" : "\" is not in");
  return stream << (search.excerpt.empty() ? " an empty text" : "\n" + as_block(search.excerpt));
}

TextSearch has(const std::string& text, const std::string& part) {
  const std::size_t at = text.find(part);
  if (at == std::string::npos) return {false, part, abridged(text)};
  constexpr std::size_t kMargin = 300;
  const std::size_t begin = at - std::min(at, kMargin);
  const std::size_t end = at + part.size() + kMargin;
  return {true, part,
          (begin > 0 ? "[...]" : "") + text.substr(begin, end - begin) + (end < text.size() ? "[...]" : "")};
}

}  // namespace test
