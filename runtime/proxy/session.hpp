// Serving one client of the proxy, from its request to the end of its connection.
#pragma once

#include "runtime/proxy/dialler.hpp"
#include "runtime/proxy/stand_ins.hpp"

namespace dshc::proxy {

class Tls;

/// What to do with the connections that arrive on a listening socket.
enum class Entrance {
  /// Clients speak HTTP, CONNECT or SOCKS5, and say where they want to go.
  kProxy,
  /// The listener is in the sandbox's network, and a client means the address that it has connected to: the
  /// host's loopback, another machine, or the name that the address stands in for.
  kToHost,
  /// The listener is in the host's network, and relays to the same port of the sandbox's loopback.
  kToSandbox,
};

/// The state that all sessions of one proxy share.
struct Shared {
  Dialler dialler;
  const Settings& settings;
  /// Null unless a credential needs it.
  std::shared_ptr<Tls> tls{};
  StandIns stand_ins{};
  std::size_t sessions = 0;
  /// The number of sessions that may still have bytes from the sandbox to pass on. The proxy waits for these
  /// before it ends.
  std::size_t sending = 0;
  BufferPool buffers{};
};

/// Waits for a client, and starts serving it on the listener's executor, which `shared` must outlive. Returns
/// false if the listener has been closed.
Task<bool> accept_client(Shared& shared, Listener& listener, Entrance entrance);

}  // namespace dshc::proxy
