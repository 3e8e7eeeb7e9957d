#include "runtime/linux/listener.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>

#include "runtime/platform/linux/system_calls.hpp"

namespace dshc::runtime {

Descriptor listener_at(const std::string& address, unsigned port,
                       const std::function<Descriptor(int)>& socket) {
  const std::uint16_t number = htons(static_cast<std::uint16_t>(port));
  sockaddr_in four{AF_INET, number, {}, {}};
  sockaddr_in6 six{AF_INET6, number, 0, {}, 0};
  const bool is_six = inet_pton(AF_INET, address.c_str(), &four.sin_addr) != 1;
  inet_pton(AF_INET6, address.c_str(), &six.sin6_addr);
  const int family = is_six ? AF_INET6 : AF_INET;
  Descriptor listener = socket ? socket(family) : Descriptor(::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!listener) return listener;
  const int on = 1;
  setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (is_six) setsockopt(listener.get(), IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof on);
  const int result = is_six ? bind(listener.get(), reinterpret_cast<sockaddr*>(&six), sizeof six)
                            : bind(listener.get(), reinterpret_cast<sockaddr*>(&four), sizeof four);
  return result == 0 && listen(listener.get(), SOMAXCONN) == 0 ? std::move(listener) : Descriptor();
}

unsigned port_of(const Descriptor& listener) {
  // The port has the same offset in sockaddr_in and sockaddr_in6, so the larger one serves for both.
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  must(getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &size), "find a listener's port");
  return ntohs(address.sin6_port);
}

}  // namespace dshc::runtime
