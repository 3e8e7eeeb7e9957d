// Converts the regular expressions of Seatbelt filters into globs of the policy language.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace dshc::sbpl {

/// Returns globs that together match the paths in which `regex` finds a match, or nullopt if the expression
/// cannot be converted. If `names` is set, the subjects are names without slashes instead of paths.
///
/// A path glob normally also covers everything beneath its matches. A newline is appended to a glob that must
/// cover only the matches themselves.
std::optional<std::vector<std::string>> globs_of(const std::string& regex, bool names);

}  // namespace dshc::sbpl
