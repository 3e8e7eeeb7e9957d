// What the proxy needs in order to add a policy's credentials to requests.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "compiler/items/web_origin.hpp"

namespace dshc::runtime {

/// The key of a `credential`. The command gets the placeholder, which has the same length.
struct HeldKey {
  std::string variable;
  std::string key;
  std::string placeholder;
  std::vector<WebOrigin> origins;
};

/// Whether one of the keys is for an HTTPS origin, so that the proxy has to intercept TLS.
inline bool needs_tls(const std::vector<HeldKey>& keys) {
  return std::ranges::any_of(
      keys, [](const HeldKey& held) { return std::ranges::any_of(held.origins, &WebOrigin::has_tls); });
}

/// Certificates of authorities. Each text holds any number of them in PEM form, and nothing else.
struct TrustedRoots {
  /// The proxy verifies servers with these three: the system's, those of the files that the caller's
  /// variables name, and OpenSSL's directories of hashed names.
  std::string of_system{};
  std::string of_caller{};
  std::vector<std::string> directories{};
  /// Those of the files that a `setenv` names, which only the command trusts.
  std::string of_policy{};
  /// The real path of the file that `of_system` comes from, or "".
  std::string system_file{};
};

/// The variables that name a file of authorities to trust instead of the system's.
inline constexpr std::array kTrustVariables{"SSL_CERT_FILE",     "CURL_CA_BUNDLE",    "REQUESTS_CA_BUNDLE",
                                            "GIT_SSL_CAINFO",    "CARGO_HTTP_CAINFO", "AWS_CA_BUNDLE",
                                            "NIX_SSL_CERT_FILE", "NPM_CONFIG_CAFILE", "PIP_CERT"};
/// Those that name a file of authorities to trust as well.
inline constexpr std::array kFurtherTrustVariables{"NODE_EXTRA_CA_CERTS", "DENO_CERT"};

}  // namespace dshc::runtime
