// The name server inside a private network. It asks no other server: a name that the policy could allow gets
// a stand-in address, and any other does not exist.
#pragma once

#include "runtime/proxy/server.hpp"

namespace dshc::runtime {

/// Answers on port 53 inside, for as long as `server` serves. UDP is answered at every IPv4 address, since
/// the host's resolv.conf shows again if the host replaces it. TCP is answered at 127.0.0.1, unless that port
/// is relayed to the host. Throws SystemError.
void start_name_server(proxy::Server& server);

}  // namespace dshc::runtime
