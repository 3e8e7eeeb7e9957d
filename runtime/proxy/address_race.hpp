// Connects to whichever of a host's addresses answers first, as RFC 8305 ("Happy Eyeballs") describes, so
// that a dead address costs a fraction of a second.
#pragma once

#include <functional>
#include <vector>

#include "runtime/proxy/asio.hpp"

namespace dshc::proxy {

/// Opens a socket that is closed, for connecting to an address. Throws std::system_error.
using SocketOpener = std::function<void(Socket&, const SocketAddress&)>;

/// `addresses` must not be empty. They are tried in their order, but with the two families taking turns. Each
/// attempt starts when the one before has failed or has had 200 ms. Throws std::system_error with the last
/// failure, or with `timed_out` if nothing has answered `timeout` seconds after the last start.
Task<Socket> connect_to_first(std::vector<SocketAddress> addresses, SocketOpener open, unsigned timeout);

}  // namespace dshc::proxy
