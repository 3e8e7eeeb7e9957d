// Quotes and escapes arbitrary text for use in a policy, a URI or a shell command.
#pragma once

#include <string>
#include <string_view>

namespace dshc {

/// Returns `text` as a double-quoted string of the policy language, in which a quote is written twice.
std::string policy_string(std::string_view text);
/// Percent-encodes a path for use in a URI. Slashes are left as they are.
std::string percent_encoded(std::string_view path);
/// Decodes each `%XX`. A `%` that is not followed by two hexadecimal digits is kept.
std::string percent_decoded(std::string_view text);
/// Quotes `text`, if necessary, so that a POSIX shell reads it as one literal word.
std::string shell_word(std::string_view text);

}  // namespace dshc
