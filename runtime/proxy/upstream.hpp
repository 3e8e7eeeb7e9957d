// The proxies that the caller's own environment names.
#pragma once

#include "compiler/semantics/environment.hpp"
#include "runtime/proxy/destination.hpp"

namespace dshc::proxy {

struct Upstream {
  Destination server;
  /// A line of `Proxy-Authorization`, or nothing.
  std::string headers;
};

class Upstreams {
 public:
  Upstreams() = default;
  /// Throws Failure for one that cannot be used: going round it is not what the caller asked for.
  explicit Upstreams(const Environment& caller);

  [[nodiscard]] bool any() const { return plain_ || tunnels_; }
  [[nodiscard]] bool includes_loopback_port(unsigned port) const;
  /// Null if `subject` is to be dialled directly.
  [[nodiscard]] const Upstream* choose(const std::string& subject, bool tunnel) const;

 private:
  std::optional<Upstream> plain_;
  std::optional<Upstream> tunnels_;
  Set direct_;
};

}  // namespace dshc::proxy
