// Splits a line of shell into its commands, closely enough to see which programs it names. Nothing is
// expanded.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dshc::permissions {

/// The words of each command, without their quotes. A redirection's operator is a word of its own.
std::vector<std::vector<std::string>> commands_in(std::string_view line);

}  // namespace dshc::permissions
