// Translates the patterns of `secret value` from RE2's syntax to that of `grep -E` in the C locale.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace dshc {

/// Where no translation is exact, this matches more than RE2, so that a script errs towards withholding a
/// variable. The one exception is the vertical tab, which grep takes for white space and RE2 does not.
struct ExtendedRegex {
  std::string text;
  /// Whether a match may hold a new line. grep searches line by line, so its input then needs a carriage
  /// return in place of each.
  bool spans_lines = false;
};

/// Translates `regex`, which RE2 must accept. Returns nothing if it uses syntax that cannot be translated.
std::optional<ExtendedRegex> extended_regex(std::string_view regex);

}  // namespace dshc
