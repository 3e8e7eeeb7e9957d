#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dshc {

/// Texts with one of which every match of `regex` starts, so that it need not be compiled to search a text
/// that has none. "" is among them if nothing is known. `regex` must be valid for RE2.
std::vector<std::string> literal_prefixes(std::string_view regex);

}  // namespace dshc
