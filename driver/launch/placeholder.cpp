#include "driver/launch/placeholder.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace dshc::driver {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kLowerCase = "abcdefghijklmnopqrstuvwxyz";
constexpr std::string_view kLettersAndDigits =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

bool consists_of(std::string_view text, std::string_view characters) {
  return text.find_first_not_of(characters) == std::string_view::npos;
}

/// A short word in lower case, perhaps with a version number, such as `ghp` or `api03`. One that could be
/// hexadecimal is more likely the start of a UUID.
bool is_label(std::string_view word) {
  const std::string_view letters = word.substr(0, word.find_first_not_of(kLowerCase));
  const std::string_view number = word.substr(letters.size());
  return !letters.empty() && letters.size() <= 7 && number.size() <= 2 && consists_of(number, kDigits) &&
         (word.size() < 4 || !consists_of(letters, "abcdef"));
}

bool has_long_word(std::string_view text) {
  constexpr int kLong = 13;
  int letters = 0;
  return std::ranges::any_of(text, [&](char c) {
    letters = kLettersAndDigits.find(c) == std::string_view::npos ? 0 : letters + 1;
    return letters >= kLong;
  });
}

/// The length of the part that says what kind of key this is, and is no secret.
std::size_t prefix_size(std::string_view key) {
  constexpr std::size_t kMostLabels = 3;
  constexpr std::size_t kLeastHidden = 8;
  for (const std::string_view prefix : {"AIza", "AKIA", "ASIA", "eyJ"}) {
    if (key.starts_with(prefix)) return prefix.size();
  }
  std::size_t size = 0;
  for (std::size_t labels = 0; labels < kMostLabels; ++labels) {
    const std::size_t end = key.find_first_of("-_", size);
    if (end == std::string_view::npos || !is_label(key.substr(size, end - size)) ||
        key.size() - end - 1 < std::max(kLeastHidden, end + 1))
      break;
    size = end + 1;
  }
  // The first words of a passphrase look like labels too.
  constexpr std::array kKnownLabels{"sk",     "pk",    "rk",   "ghp",  "gho", "ghu", "ghs",
                                    "github", "glpat", "xoxb", "xoxp", "npm", "hf"};
  return std::ranges::count(kKnownLabels, key.substr(0, key.find_first_of("-_"))) != 0 ||
                 has_long_word(key.substr(size))
             ? size
             : 0;
}

}  // namespace

std::string placeholder_for(const std::string& key, const std::function<std::string()>& random_id) {
  const std::size_t prefix = prefix_size(key);
  const std::string_view secret = std::string_view(key).substr(prefix);
  // In hexadecimal keys a dash is a separator. In others it is a digit of Base64, and as secret as any.
  const bool is_hexadecimal = consists_of(secret, "0123456789abcdef-");
  const std::string_view separators = is_hexadecimal ? "-" : ".:=";
  const std::string_view alphabet = is_hexadecimal ? "0123456789abcdef"
                                    : consists_of(secret, kLettersAndDigits.substr(26))
                                        ? kLettersAndDigits.substr(26)
                                        : kLettersAndDigits;
  std::string random;
  while (random.size() < 4 * secret.size()) random += random_id();
  std::string placeholder = key;
  for (std::size_t at = 0; at < secret.size(); ++at) {
    if (separators.find(secret[at]) == std::string_view::npos)
      placeholder[prefix + at] =
          alphabet[std::stoul(random.substr(4 * at, 4), nullptr, 16) % alphabet.size()];
  }
  return placeholder;
}

}  // namespace dshc::driver
