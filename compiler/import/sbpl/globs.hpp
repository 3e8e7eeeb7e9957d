// Converts the regular expressions of Seatbelt filters into globs of the policy language.
#pragma once

#include <string>
#include <vector>

namespace dshc::sbpl {

/// What `text` matches, less what any of `excepts` does. A path glob normally also covers everything beneath
/// its matches. A newline is appended to a `text` that must cover only the matches themselves.
struct Glob {
  std::string text;
  std::vector<std::string> excepts{};
};

struct GlobBound {
  std::vector<Glob> globs;
  /// Whether the globs match exactly what the regular expression does.
  bool is_exact;
};

/// Returns globs for the paths in which `regex` finds a match. Where no globs can be exact, they match more
/// if `is_wide` is set, and otherwise less. If `names` is set, the subjects are names without slashes instead
/// of paths.
GlobBound globs_of(const std::string& regex, bool names, bool is_wide);

}  // namespace dshc::sbpl
