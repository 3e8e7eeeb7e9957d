// Opens the proxy's listeners for a private network: some before the command starts, and the others as
// connect_watch.hpp announces connections.
#pragma once

#include "runtime/platform/posix/descriptor.hpp"
#include "runtime/proxy/server.hpp"

namespace dshc::runtime {

/// `announcements` is the proxy's end of a ConnectWatch's socket, or empty if calls cannot be watched.
/// Returns the `listen` ports that could not be opened on the host. Throws Failure.
///
/// The sandbox's init makes the inner sockets, since a socket belongs to the network namespace in which it
/// was made. They are bound here, because the user who owns a user namespace may bind ports below 1024 in it,
/// while the init has no capabilities.
std::vector<unsigned> open_listeners(const EffectivePolicy& effective, proxy::Server& server,
                                     Descriptor announcements);

}  // namespace dshc::runtime
