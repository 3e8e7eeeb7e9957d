// String helpers for building messages: formatting, joining, splitting and spelling suggestions.
#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dshc {

/// The part of sformat() that is not a template.
std::string format_arguments(fmt::string_view format, fmt::format_args arguments);

/// Works like fmt::format, but the formatting code is compiled once, in text.cpp, instead of in every source
/// file that uses it.
template <typename... Args>
std::string sformat(fmt::format_string<const Args&...> format, const Args&... args) {
  return format_arguments(format, fmt::make_format_args(args...));
}

/// Shortens `text` for quoting in a message: a long text is cut after about 200 bytes and ends in "...".
std::string abbreviated(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
/// Formats `words` as "`a`, `b` and `c`". After `most` words the rest are only counted, as in "and 5 more".
std::string listed(const std::vector<std::string>& words, std::string_view conjunction = "and",
                   std::size_t most = 20);
/// Returns `text` with each occurrence of `what` replaced by `with`. `what` must not be empty.
std::string replaced(std::string_view text, std::string_view what, std::string_view with);
/// Splits `text` at each `separator`, and keeps empty pieces.
std::vector<std::string> split(std::string_view text, char separator);

/// Returns the candidate that `word` is most likely a misspelling of, or nullopt if none is similar enough.
std::optional<std::string> closest(std::string_view word, const std::vector<std::string>& candidates);
/// Returns a line of help for an unknown word. It suggests the closest candidate or, if none is close,
/// lists the candidates.
std::string suggestion(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace dshc
