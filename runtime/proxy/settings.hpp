// What a proxy is told besides its policy.
#pragma once

#include "grammar/support/lists.hpp"
#include "runtime/launch/sandbox.hpp"
#include "runtime/proxy/upstream.hpp"

namespace dshc::proxy {

inline constexpr unsigned kDefaultTimeout = 10;

using runtime::Connection;

struct Settings {
  Upstreams upstreams;
  runtime::ProxyOptions options;
  /// Is told of the failures that no client can be told of.
  std::function<void(const runtime::FailedConnection&)> report = [](const runtime::FailedConnection&) {};
  /// Makes a socket in the sandbox's network, and returns its descriptor, or -1. This is empty unless the
  /// sandbox has a network of its own.
  std::function<int(int family, int type)> inner_socket{};
  /// For the ConsentCheck of `options`.
  runtime::Pause pause = [](bool /*is_paused*/) {};
  /// Set if the rules name only ports and no hosts. The private network then behaves like the host's as far
  /// as it can, and the proxy has no port of its own.
  bool mimics_host_network = false;
  /// Seconds for the head of a request, for a look-up and for dialling.
  unsigned timeout = kDefaultTimeout;

  /// Seconds for which a request's body, the answer to an upgrade or a half-closed connection may be silent.
  [[nodiscard]] unsigned idle_timeout() const { return 6 * timeout; }

  /// Has `report` list the first failures in `failures`, each once. That list must outlive the proxy.
  void report_to(std::vector<runtime::FailedConnection>& failures) {
    constexpr std::size_t kMostFailures = 100;
    report = [&failures](const runtime::FailedConnection& failure) {
      if (failures.size() < kMostFailures) add_once(failures, failure);
    };
  }
};

}  // namespace dshc::proxy
