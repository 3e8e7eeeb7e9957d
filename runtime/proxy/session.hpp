// Serving one client of the proxy, from its request to the end of its connection.
#pragma once

#include "runtime/proxy/dialler.hpp"

namespace dshc::proxy {

/// What to do with the connections that arrive on a listening socket.
enum class Entrance {
  /// Clients speak HTTP, CONNECT or SOCKS5, and say where they want to go.
  kProxy,
  /// The listener is in the sandbox's network, and relays to the same port of the host's loopback.
  kToHost,
  /// The listener is in the host's network, and relays to the same port of the sandbox's loopback.
  kToSandbox,
};

/// The state that all sessions of one proxy share.
struct Shared {
  Dialler dialler;
  unsigned timeout;
  std::size_t sessions = 0;
  /// The number of sessions that may still have bytes from the sandbox to pass on. The proxy waits for these
  /// before it ends.
  std::size_t sending = 0;
  BufferPool buffers{};
};

/// Serves `client` on its socket's executor, and returns at once. `shared` must outlive that executor.
void start_session(Shared& shared, Socket client, Entrance entrance);

}  // namespace dshc::proxy
