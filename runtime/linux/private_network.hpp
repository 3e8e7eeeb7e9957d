// The only ways into and out of a sandbox's own network namespace: listening sockets in it and on the host,
// and a proxy process outside the sandbox that serves them.
#pragma once

#include <sys/types.h>

#include "compiler/semantics/effective_policy.hpp"
#include "runtime/launch/sandbox.hpp"
#include "runtime/platform/posix/descriptor.hpp"
#include "runtime/proxy/settings.hpp"

namespace dshc::runtime {

class PrivateNetwork {
 public:
  /// Forks the proxy, which opens the listeners. No other process holds them, so if the proxy dies the
  /// network is closed rather than open.
  PrivateNetwork(const EffectivePolicy& effective, const proxy::Settings& settings);
  PrivateNetwork(const PrivateNetwork&) = delete;
  PrivateNetwork& operator=(const PrivateNetwork&) = delete;
  /// Lets the proxy pass on what the command sent last, and waits for the proxy to end.
  ~PrivateNetwork();

  /// Waits until the listeners are open. Throws Failure if they cannot be.
  NetworkPorts await_ports();

 private:
  /// The pipe on which the proxy reports its ports, or why it has none. Closed by await_ports().
  Descriptor report_;
  /// A pipe that nothing is written to. Closing it tells the proxy that the command has ended.
  Descriptor stop_pipe_;
  pid_t process_ = 0;
};

}  // namespace dshc::runtime
