// Patterns on plain text, such as a command line, as agents' permission rules have them. A pattern is a
// string in which three control characters are wildcards.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dshc::permissions {

inline constexpr char kAnyText = '\1';
/// Any text without a slash.
inline constexpr char kAnyName = '\2';
inline constexpr char kAnyCharacter = '\3';
/// Stands between a tool's name and its argument.
inline constexpr char kArgument = '\4';

inline bool is_wildcard(char c) { return c == kAnyText || c == kAnyName || c == kAnyCharacter; }
/// The start of `pattern`, up to its first wildcard.
std::string_view literal_start(std::string_view pattern);

/// The pattern that matches only `text`.
std::string literal_pattern(std::string_view text);
/// The pattern for `text`, in which `*` stands for any text.
std::string star_pattern(std::string_view text);
/// A short, natural text that `pattern` matches.
std::string example_of(std::string_view pattern);

/// Whether `pattern` matches `text`. If `text` is a pattern too, true means that `pattern` matches all that
/// it does. The converse holds if they have no wildcard but kAnyText.
bool covers(std::string_view pattern, std::string_view text);
/// Patterns that together match what both `a` and `b` do. There can be exponentially many, so call this under
/// a WorkBudget.
std::vector<std::string> intersection(std::string_view a, std::string_view b);

}  // namespace dshc::permissions
