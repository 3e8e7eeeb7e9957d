// The messages are those of rtnetlink(7).
#include "runtime/linux/network/routes.hpp"

#include <linux/rtnetlink.h>
#include <sys/socket.h>

#include <string>

#include "compiler/items/ip_address.hpp"

namespace dshc::runtime {
namespace {

/// Loopback is the first interface of every network namespace.
constexpr std::uint32_t kLoopbackIndex = 1;

template <typename Plain>
std::string bytes_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// The size of `value` must be a multiple of four.
std::string attribute(unsigned short type, const std::string& value) {
  return bytes_of(rtattr{static_cast<unsigned short>(sizeof(rtattr) + value.size()), type}) + value;
}

void create(const Descriptor& netlink, std::uint16_t type, const std::string& body) {
  const std::string message = bytes_of(nlmsghdr{static_cast<std::uint32_t>(sizeof(nlmsghdr) + body.size()),
                                                type, NLM_F_REQUEST | NLM_F_CREATE | NLM_F_ACK, 0, 0}) +
                              body;
  // If the message names its destination, the kernel goes by the rights of its sender alone, and not also by
  // those of the process that made the socket.
  const sockaddr_nl kernel{AF_NETLINK, 0, 0, 0};
  checked(sendto(netlink.get(), message.data(), message.size(), 0, reinterpret_cast<const sockaddr*>(&kernel),
                 sizeof kernel));
  struct {
    nlmsghdr header;
    int error;
  } reply{};
  checked(recv(netlink.get(), &reply, sizeof reply, 0));
  if (reply.error != 0) throw SystemError(-reply.error);
}

/// Does what `ip address add OWN dev lo` and `ip route add local default dev lo` do.
void route_family(const Descriptor& netlink, unsigned char family, const IpAddress& own) {
  const std::string address(own.begin(), own.end());
  create(netlink, RTM_NEWADDR,
         bytes_of(ifaddrmsg{family, static_cast<unsigned char>(8 * own.size()), IFA_F_NODAD,
                            RT_SCOPE_UNIVERSE, kLoopbackIndex}) +
             attribute(IFA_LOCAL, address));
  create(netlink, RTM_NEWROUTE,
         bytes_of(rtmsg{family, 0, 0, 0, RT_TABLE_LOCAL, RTPROT_STATIC, RT_SCOPE_HOST, RTN_LOCAL, 0}) +
             attribute(RTA_OIF, bytes_of(kLoopbackIndex)) +
             (family == AF_INET ? attribute(RTA_PREFSRC, address) : ""));
}

}  // namespace

void route_everything_locally(const Descriptor& netlink) {
  route_family(netlink, AF_INET, parse_ipv4(kOwnIpv4Address).value());
  try {
    route_family(netlink, AF_INET6, parse_ipv6(kOwnIpv6Address).value());
  } catch (const SystemError&) {
    // Programs then find IPv6 addresses unreachable, as they would on the host.
  }
}

}  // namespace dshc::runtime
