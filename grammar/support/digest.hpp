// SHA-256 and Base64, as thin wrappers around libsodium.
#pragma once

#include <string>
#include <string_view>

namespace dshc {

/// Returns the SHA-256 hash of `bytes`, in lower-case hexadecimal.
std::string digest(std::string_view bytes);
std::string base64(std::string_view bytes);

}  // namespace dshc
