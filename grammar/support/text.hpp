// Putting messages together.
#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dshc {

std::string format_arguments(fmt::string_view format, fmt::format_args arguments);

/// fmt::format, with fmt's engine compiled once instead of in every source file.
template <typename... Args>
std::string sformat(fmt::format_string<const Args&...> format, const Args&... args) {
  return format_arguments(format, fmt::make_format_args(args...));
}

/// `text` cut to a length that fits a message.
std::string abbreviated(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
/// "`a`, `b` and `c`"; past `most` words, the rest are counted.
std::string listed(const std::vector<std::string>& words, std::string_view conjunction = "and",
                   std::size_t most = 20);
/// The pieces between separators, empty ones included.
std::vector<std::string> split(std::string_view text, char separator);

/// The candidate that `word` is most likely a misspelling of.
std::optional<std::string> closest(std::string_view word, const std::vector<std::string>& candidates);
/// A line of help for an unknown word: the closest candidate, else all of them.
std::string suggestion(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace dshc
