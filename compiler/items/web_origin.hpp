// The web origins to which a `credential` may go: one scheme, one host and one port.
#pragma once

#include <string>
#include <string_view>

namespace dshc {

struct WebOrigin {
  bool has_tls = true;
  /// A name in lower case without a final dot, or an address, with brackets round an IPv6 one.
  std::string host;
  unsigned port = 0;

  bool operator==(const WebOrigin&) const = default;

  /// The host, and the port unless it is the scheme's own, as a Host header gives them.
  [[nodiscard]] std::string authority() const;
  [[nodiscard]] std::string url() const { return (has_tls ? "https://" : "http://") + authority(); }
  /// See endpoint_subject().
  [[nodiscard]] std::string subject() const;
  /// Whether `endpoint`, a `HOST:PORT` as a client wrote it, is this origin's. `localhost` is 127.0.0.1 and
  /// ::1.
  [[nodiscard]] bool is_at(std::string_view endpoint) const;
  [[nodiscard]] bool is_loopback() const;
};

/// Throws BadItem unless `text` is `https://HOST[:PORT]`, or the same with `http://` and a loopback host.
WebOrigin parse_web_origin(std::string_view text);

}  // namespace dshc
