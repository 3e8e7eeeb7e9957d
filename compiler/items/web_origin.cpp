#include "compiler/items/web_origin.hpp"

#include "compiler/items/endpoint.hpp"
#include "compiler/items/glob.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc {

std::string WebOrigin::authority() const {
  return port == (has_tls ? 443 : 80) ? host : sformat("{}:{}", host, port);
}

std::string WebOrigin::subject() const { return endpoint_subject(sformat("{}:{}", host, port)); }

bool WebOrigin::is_at(std::string_view endpoint) const {
  try {
    const std::string asked = endpoint_subject(endpoint);
    return asked == subject() ||
           (host == "localhost" && asked == endpoint_subject(sformat("[::1]:{}", port)));
  } catch (const BadItem&) {
    return false;
  }
}

bool WebOrigin::is_loopback() const { return loopback(Protocol::kTcp).contains(subject()); }

WebOrigin parse_web_origin(std::string_view text) {
  const std::string url = fold_case(text);
  if (!url.starts_with("https://") && !url.starts_with("http://")) {
    throw BadItem{"a credential goes into HTTP requests, so its endpoint needs a scheme",
                  "write `https://HOST`, or `https://HOST:PORT`", Code::kInvalidCredential};
  }
  std::string exact;
  try {
    exact = spell_endpoint(endpoint_subject(url));
  } catch (const BadItem&) {
    throw BadItem{"a credential cannot go to a wildcard, a block of addresses or a range of ports",
                  "name each host, as in `https://api.example.com`", Code::kInvalidCredential};
  }
  const std::size_t colon = exact.rfind(':');
  WebOrigin origin{url.starts_with("https"), exact.substr(0, colon),
                   static_cast<unsigned>(std::stoul(exact.substr(colon + 1)))};
  // endpoint_subject() turns `localhost` into 127.0.0.1. Restore the name, which a certificate and a Host
  // header need.
  if (origin.host == "127.0.0.1" && url.find("://localhost") != std::string::npos) origin.host = "localhost";
  if (!origin.has_tls && !origin.is_loopback()) {
    throw BadItem{"the key would cross the network unencrypted",
                  "write `https://`; `http://` is for loopback alone", Code::kInvalidCredential};
  }
  return origin;
}

}  // namespace dshc
