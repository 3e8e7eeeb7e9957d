// Makes every address a local one in a private network, so that the proxy can listen wherever a program
// dials.
#pragma once

#include "runtime/platform/posix/descriptor.hpp"

namespace dshc::runtime {

/// The sandbox's own addresses beside loopback. getaddrinfo() with AI_ADDRCONFIG gives no addresses of a
/// family unless the machine has one.
inline constexpr const char* kOwnIpv4Address = "198.18.0.1";
inline constexpr const char* kOwnIpv6Address = "fd64:7368:6300::1";

/// `netlink` is a routing socket of that network. The calling process needs no capability if its user owns
/// the network's user namespace. A kernel without IPv6 is no failure. Throws SystemError.
void route_everything_locally(const Descriptor& netlink);

}  // namespace dshc::runtime
