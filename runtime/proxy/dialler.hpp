// From what a client asks for to an open connection. Only an address that was checked is dialled.
#pragma once

#include "compiler/queries/connection_filter.hpp"
#include "runtime/proxy/server.hpp"
#include "runtime/proxy/wire.hpp"

namespace dshc::proxy {

struct Route {
  Socket socket;
  /// Set if this is a connection to an upstream proxy that expects an absolute URL, with `authority` in it.
  const Upstream* upstream = nullptr;
  std::string authority{};
};

/// Each throws BadRequest: 403 for a refusal, 502 if the other end cannot be reached.
class Dialler {
 public:
  Dialler(const EffectivePolicy& effective, const Settings& settings)
      : mode_(effective.mode()), filter_(effective), settings_(settings) {}

  /// With `tunnel`, the route leads to the destination itself.
  Task<Route> dial(Destination destination, bool tunnel);
  /// For a connection that arrived at `local`: the same port of the other side's loopback.
  Task<Route> relay(SocketAddress local, bool incoming);

 private:
  using Addresses = std::vector<SocketAddress>;

  Task<Addresses> look_up(Destination destination);
  Task<Socket> connect(Addresses addresses, std::string what, bool inside);
  Task<Route> through(const Upstream& upstream, std::string authority, bool tunnel);
  /// Throws unless the connection is allowed and recorded.
  void settle(Connection connection, const Addresses& addresses, std::string_view remark = "") const;

  const Mode& mode_;
  ConnectionFilter filter_;
  const Settings& settings_;
  unsigned lookups_ = 0;
};

}  // namespace dshc::proxy
