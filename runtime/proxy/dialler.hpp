// Opens the proxy's outgoing connections. The dialler resolves the destination that a client asks for, checks
// it against the policy, and connects to an address that passed the check. It does not resolve the name a
// second time, so DNS cannot substitute another address. An upstream proxy is the exception: it is given the
// name if the policy allows that name at every public address.
#pragma once

#include "compiler/queries/connection_filter.hpp"
#include "runtime/proxy/address_race.hpp"
#include "runtime/proxy/settings.hpp"
#include "runtime/proxy/wire.hpp"

namespace dshc::proxy {

/// The address that the kernel would really connect to, since that is what the policy must be asked about. An
/// IPv4-mapped address becomes IPv4, the unspecified address becomes loopback, and a zone is dropped.
SocketAddress reached_by(const SocketAddress& dialled);

/// An open connection that leads to a client's destination, directly or through an upstream proxy.
struct Route {
  Socket socket;
  /// Set if the socket leads to an upstream proxy that expects plain HTTP requests. Each request must then
  /// use an absolute URL that contains `authority`, the destination's host and port.
  const Upstream* upstream = nullptr;
  std::string authority{};
};

/// Checks and opens connections. Its methods throw BadRequest with an HTTP status: 400 for a malformed host,
/// 403 if the policy denies the connection, 502 if the other end cannot be reached, and 503 if the connection
/// cannot be recorded in the audit log.
class Dialler {
 public:
  Dialler(const EffectivePolicy& effective, const Settings& settings)
      : mode_(effective.mode()), filter_(effective), settings_(settings) {}

  /// Connects to `destination`. If `tunnel` is set, the socket carries bytes straight to the destination, so
  /// an upstream proxy is sent a CONNECT request first.
  Task<Route> dial(Destination destination, bool tunnel);
  /// Forwards a connection that arrived at `local`, on the sandbox's loopback, to that port of the host's.
  Task<Route> relay_out(SocketAddress local);
  /// Forwards a connection from `peer`, which arrived at the host's address `local`, to that port in the
  /// sandbox.
  Task<Route> relay_in(SocketAddress local, SocketAddress peer);

  /// Whether dial() could succeed, as far as can be told without a look-up. Nothing is recorded.
  [[nodiscard]] bool could_admit(const Destination& destination) const;
  /// The same for a name on any port.
  [[nodiscard]] bool could_admit_host(const std::string& host) const;
  /// Whether the ConsentCheck of the proxy's options, if there is one, lets a connection pass.
  [[nodiscard]] bool has_consent(const Connection& connection) const;
  /// Records and reports a refusal that the caller has made because one of those three returned false.
  void record_refusal(const std::string& endpoint) const;

 private:
  using Addresses = std::vector<SocketAddress>;

  /// Resolves a destination, asking the system about a name other than `localhost`. Returns no addresses if
  /// the name does not resolve.
  Task<Addresses> look_up(Destination destination);
  /// Returns the first socket that connects to one of the addresses. `what` names the destination in errors.
  /// Without `open`, sockets are made in this process's own network.
  Task<Socket> connect(Addresses addresses, std::string what, SocketOpener open);
  /// Connects to an upstream proxy and, if `tunnel` is set, asks it for a tunnel to `authority`.
  Task<Route> connect_upstream(const Upstream& upstream, std::string authority, bool tunnel);
  /// Records the decision in the audit log, if there is one. Then throws BadRequest if the connection is
  /// denied or could not be recorded. `remark` is appended to the message of a denial.
  void record_decision(Connection connection, const Addresses& addresses, std::string_view remark = "") const;

  const Mode& mode_;
  ConnectionFilter filter_;
  const Settings& settings_;
  /// The number of look-ups that are running.
  std::size_t lookups_ = 0;
};

}  // namespace dshc::proxy
