// Upstream proxies: the HTTP proxies named in the environment of the user who started dshc. dshc's own proxy
// forwards allowed connections through them.
#pragma once

#include "compiler/semantics/environment.hpp"
#include "runtime/proxy/destination.hpp"

namespace dshc::proxy {

struct Upstream {
  Destination server;
  /// The value of `Proxy-Authorization` to send, or "" if the proxy's URL has no credentials.
  std::string authorization;
};

/// The upstream proxies for plain HTTP and for tunnels, and the destinations that bypass them.
class Upstreams {
 public:
  Upstreams() = default;
  /// Reads http_proxy, https_proxy, all_proxy and no_proxy from `caller`. Throws Failure if a variable names
  /// a proxy that dshc cannot use, because connecting directly instead would go against the user's settings.
  explicit Upstreams(const Environment& caller);

  [[nodiscard]] bool any() const { return plain_ || tunnels_; }
  /// Whether one of the upstream proxies listens on this loopback port.
  [[nodiscard]] bool includes_loopback_port(unsigned port) const;
  /// The proxy to use for the endpoint `subject`, or null if it should be reached directly.
  [[nodiscard]] const Upstream* choose(const std::string& subject, bool tunnel) const;

 private:
  std::optional<Upstream> plain_;
  std::optional<Upstream> tunnels_;
  /// The endpoints that bypass the upstream proxies: loopback, and those that no_proxy lists.
  Set direct_;
};

}  // namespace dshc::proxy
