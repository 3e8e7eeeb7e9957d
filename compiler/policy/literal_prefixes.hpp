// A prefilter for regular expressions, which finds the literal text that their matches must start with.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dshc {

/// Returns a list of strings such that every match of `regex` starts with one of them. For `gh[ps]_\w+` they
/// are "ghp_" and "ghs_". A text that contains none of them cannot match, so the caller need not compile the
/// expression to search that text.
///
/// The list includes "" if nothing is known about how some matches start. `regex` must be valid for RE2.
std::vector<std::string> literal_prefixes(std::string_view regex);

}  // namespace dshc
