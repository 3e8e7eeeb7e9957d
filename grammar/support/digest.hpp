// SHA-256 and Base64, as thin wrappers around OpenSSL.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace dshc {

/// Return the SHA-256 hash of `bytes`: as 32 bytes, and in lower-case hexadecimal.
std::string raw_digest(std::string_view bytes);
std::string digest(std::string_view bytes);
std::string base64(std::string_view bytes);
/// Decodes Base64. Returns nullopt if `text` is not valid Base64 with its padding.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace dshc
