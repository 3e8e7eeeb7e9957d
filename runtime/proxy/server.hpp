// The filtering proxy. It does not look inside TLS.
#pragma once

#include "compiler/files/descriptor.hpp"
#include "compiler/semantics/effective_policy.hpp"
#include "runtime/proxy/upstream.hpp"

namespace dshc::proxy {

inline constexpr unsigned kDefaultTimeout = 10;
inline constexpr std::size_t kMostConnections = 2048;

struct Entrance {
  enum class Kind {
    /// HTTP, CONNECT and SOCKS5.
    kProxy,
    /// In the sandbox's network; leads to the same port of the host's loopback.
    kToHost,
    /// In the host's network; leads to the same port of the sandbox's loopback.
    kToSandbox,
  };
  Kind kind;
  Descriptor listener;
};

/// One decision of the proxy's.
struct Connection {
  /// As the client wrote it.
  std::string endpoint;
  bool allowed;
  bool incoming = false;
  /// Those that passed the check, of which one is dialled.
  std::vector<std::string> addresses{};
};

struct Settings {
  Upstreams upstreams;
  /// The path of getent, or "". A static program cannot load the system's resolver, but it can ask that.
  std::string resolver;
  /// Called before anything is dialled. If it returns false, nothing is.
  std::function<bool(const Connection&)> record{};
  /// A TCP socket of that family in the sandbox's network, for kToSandbox.
  std::function<Descriptor(int family)> inner_socket{};
  /// Seconds for the head of a request, for a look-up and for dialling; a body may pause six times as long.
  unsigned timeout = kDefaultTimeout;
};

/// Serves until `lifeline`, if there is one, can be read, and then passes on what the sandbox had still sent.
void serve(const EffectivePolicy& effective, const Settings& settings, std::vector<Entrance> entrances,
           Descriptor lifeline);

}  // namespace dshc::proxy
