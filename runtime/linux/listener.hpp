// Listening TCP sockets, in the host's network or in a sandbox's.
#pragma once

#include <functional>
#include <string>

#include "runtime/platform/posix/descriptor.hpp"

namespace dshc::runtime {

/// Listens at a numeric IPv4 or IPv6 address; port 0 takes any free port. The socket is made by `socket` if
/// that is given, and else in the host's network. On failure the result is empty, and errno says why.
Descriptor listener_at(const std::string& address, unsigned port,
                       const std::function<Descriptor(int family)>& socket = {});

/// Throws Failure.
unsigned port_of(const Descriptor& listener);

}  // namespace dshc::runtime
