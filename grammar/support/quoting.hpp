// Users' text as it has to be written in other languages.
#pragma once

#include <string>
#include <string_view>

namespace dshc {

/// `text` as a string of the policy language.
std::string policy_string(std::string_view text);
/// A path as it stands in a URI.
std::string percent_encoded(std::string_view path);
std::string percent_decoded(std::string_view text);
/// `text` as one word of a POSIX shell.
std::string shell_word(std::string_view text);

}  // namespace dshc
