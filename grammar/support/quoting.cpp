#include "grammar/support/quoting.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstring>

#include "grammar/support/text.hpp"

namespace dshc {

std::string policy_string(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) result.append(c == '"' ? 2 : 1, c);
  return result + '"';
}

std::string percent_encoded(std::string_view path) {
  std::string text;
  for (const char c : path) {
    const bool plain = std::isalnum(static_cast<unsigned char>(c)) != 0 ||
                       std::string_view("/._-~").find(c) != std::string_view::npos;
    text += plain ? std::string(1, c) : sformat("%{:02X}", static_cast<unsigned char>(c));
  }
  return text;
}

std::string percent_decoded(std::string_view text) {
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned char byte = 0;
    const char* digits = text.data() + at + 1;
    const bool escaped = text[at] == '%' && at + 2 < text.size() &&
                         std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    result += escaped ? static_cast<char>(byte) : text[at];
    at += escaped ? 2 : 0;
  }
  return result;
}

std::string shell_word(std::string_view text) {
  const auto plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || std::strchr("/._-", c) != nullptr;
  };
  if (!text.empty() && std::ranges::all_of(text, plain)) return std::string(text);
  return "'" + join(split(text, '\''), "'\\''") + "'";
}

}  // namespace dshc
