// The proxy that holds a policy's host rules: it dials only the endpoints that the policy allows. It does not
// look inside TLS.
#pragma once

#include "compiler/semantics/effective_policy.hpp"
#include "runtime/events/connection.hpp"
#include "runtime/platform/posix/descriptor.hpp"
#include "runtime/proxy/upstream.hpp"

namespace dshc::proxy {

inline constexpr unsigned kDefaultTimeout = 10;
inline constexpr std::size_t kMostConnections = 2048;

/// A listening socket, and what to do with the connections that arrive on it.
struct Entrance {
  enum class Kind {
    /// Clients speak HTTP, CONNECT or SOCKS5, and say where they want to go.
    kProxy,
    /// The listener is in the sandbox's network, and relays to the same port of the host's loopback.
    kToHost,
    /// The listener is in the host's network, and relays to the same port of the sandbox's loopback.
    kToSandbox,
  };
  Kind kind;
  Descriptor listener;
};

using runtime::Connection;

struct Settings {
  Upstreams upstreams;
  /// The path of getent, which is run to look names up, or "" if there is none to trust.
  std::string resolver;
  runtime::ConnectionRecorder record{};
  /// Makes a TCP socket in the sandbox's network, with which to dial inwards for kToSandbox.
  std::function<Descriptor(int family)> inner_socket{};
  /// Seconds for the head of a request, for a look-up and for dialling; a body may pause six times as long.
  unsigned timeout = kDefaultTimeout;
};

/// Serves the listeners until the pipe `stop_pipe` is closed at its other end, or for ever if that descriptor
/// is empty. Before returning, it passes on the bytes that the sandbox had already sent.
void serve(const EffectivePolicy& effective, const Settings& settings, std::vector<Entrance> entrances,
           Descriptor stop_pipe);

}  // namespace dshc::proxy
