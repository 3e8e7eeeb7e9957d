// The only ways into and out of a sandbox's own network namespace: listening sockets in it and on the host,
// and a proxy process outside the sandbox that serves them.
#pragma once

#include <sys/types.h>

#include "compiler/semantics/effective_policy.hpp"
#include "runtime/platform/posix/descriptor.hpp"
#include "runtime/proxy/settings.hpp"

namespace dshc::runtime {

class PrivateNetwork {
 public:
  struct Plan {
    proxy::Settings settings;
    /// See open_listeners().
    Descriptor announcements;
    /// Where to write the files by which the command trusts the proxy.
    std::string trust_directory;
  };

  /// Forks the proxy, which gets ready while dshc goes on, but opens nothing yet.
  PrivateNetwork(const EffectivePolicy& effective, Plan plan);
  PrivateNetwork(const PrivateNetwork&) = delete;
  PrivateNetwork& operator=(const PrivateNetwork&) = delete;
  ~PrivateNetwork() { stop(); }

  /// Has the proxy open the listeners. No other process holds them, so if the proxy dies the network is
  /// closed rather than open. Throws Failure.
  OpenedNetwork open();
  /// Lets the proxy pass on what the command sent last, and waits for the proxy to end.
  void stop();
  /// After stop(); see Sandbox::failed_connections.
  [[nodiscard]] std::vector<FailedConnection> failed_connections() const;

 private:
  /// The pipe on which the proxy reports what it has opened, or why it has not. Closed by open().
  Descriptor report_;
  /// A byte on this socket tells the proxy to open its listeners. Closing the socket tells it that the
  /// command has ended.
  Descriptor control_;
  /// An anonymous file, in which the proxy leaves the failed connections as it ends.
  Descriptor failures_;
  pid_t process_ = 0;
};

}  // namespace dshc::runtime
