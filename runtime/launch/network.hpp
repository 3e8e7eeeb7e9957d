// What `dshc proxy` needs from the operating system. Unlike a Runtime, every system has one.
#pragma once

#include "compiler/semantics/effective_policy.hpp"
#include "runtime/launch/sandbox.hpp"

namespace dshc::runtime {

/// The proxy of `dshc proxy`, listening on the host's loopback addresses but not yet answering.
class StandaloneProxy {
 public:
  virtual ~StandaloneProxy() = default;
  [[nodiscard]] virtual unsigned port() const = 0;
  /// Whether dshc's own variables name another proxy, to which this one will forward.
  [[nodiscard]] virtual bool has_upstream() const = 0;
  /// Whether that other proxy is this one.
  [[nodiscard]] virtual bool is_own_upstream() const = 0;
  /// Returns only if no more connections can be accepted.
  virtual void serve() = 0;
};

class Network {
 public:
  virtual ~Network() = default;

  /// Listens on `port`, or for 0 on any free port. `timeout` is in seconds, and has a default. `effective`
  /// must outlive the proxy. Throws Failure.
  [[nodiscard]] virtual std::unique_ptr<StandaloneProxy> open_proxy(const EffectivePolicy& effective,
                                                                    const Environment& caller,
                                                                    const ProxyOptions& options,
                                                                    unsigned port,
                                                                    std::optional<unsigned> timeout) = 0;
};

}  // namespace dshc::runtime
