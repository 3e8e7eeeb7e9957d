#pragma once

#include <string>
#include <string_view>

namespace dshc {

/// SHA-256, in lower-case hexadecimal.
std::string digest(std::string_view bytes);
std::string base64(std::string_view bytes);

}  // namespace dshc
