// What a proxy is told besides its policy.
#pragma once

#include "runtime/events/connection.hpp"
#include "runtime/proxy/upstream.hpp"

namespace dshc::proxy {

inline constexpr unsigned kDefaultTimeout = 10;

using runtime::Connection;

struct Settings {
  Upstreams upstreams;
  /// On Linux, the path of getent, which is run to look names up, or "" if there is none to trust.
  std::string resolver;
  runtime::ConnectionRecorder record{};
  /// Makes a TCP socket in the sandbox's network, and returns its descriptor, or -1. This is empty for a
  /// proxy that serves no sandbox of dshc's own.
  std::function<int(int family)> inner_socket{};
  /// Seconds for the head of a request, for a look-up and for dialling; a body may pause six times as long.
  unsigned timeout = kDefaultTimeout;
};

}  // namespace dshc::proxy
