// The only ways into and out of a sandbox's own network: listeners, and a process outside that serves them.
#pragma once

#include <sys/types.h>

#include "compiler/host/file_system.hpp"
#include "runtime/proxy/server.hpp"

namespace dshc::runtime {

/// A TCP listener at a numeric address, in the host's network unless `socket` makes it elsewhere. Nothing,
/// with errno set, if that fails.
Descriptor listener_at(const std::string& address, unsigned port,
                       const std::function<Descriptor(int family)>& socket = {});
unsigned port_of(const Descriptor& listener);

/// getent, if PATH or the usual places have one that no mode can write.
std::string find_resolver(const FileSystem& files, const Set& writable, const Environment& caller);

class PrivateNetwork {
 public:
  /// Starts the proxy, which opens the listeners once the sandbox init is there. It alone holds them: if it
  /// dies, the network is closed.
  PrivateNetwork(const EffectivePolicy& effective, const proxy::Settings& settings);
  PrivateNetwork(const PrivateNetwork&) = delete;
  PrivateNetwork& operator=(const PrivateNetwork&) = delete;
  /// Lets the proxy pass on what the command sent last, and waits for it.
  ~PrivateNetwork();

  /// Waits for the listeners, and returns the proxy's port in the sandbox. Throws Failure.
  unsigned await_port();
  /// Tells the proxy that the command has ended.
  void close() { lifeline_ = Descriptor(); }
  /// The `listen` ports that could not be opened on the host.
  [[nodiscard]] const std::vector<unsigned>& taken() const { return taken_; }

 private:
  /// Until await_port(): the ports, or why there are none.
  Descriptor report_;
  std::vector<unsigned> taken_;
  Descriptor lifeline_;
  pid_t process_ = 0;
};

}  // namespace dshc::runtime
