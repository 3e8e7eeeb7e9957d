#include "runtime/proxy/server.hpp"

#include <asio/ip/v6_only.hpp>
#include <cstdio>

#include "runtime/platform/process.hpp"
#include "runtime/proxy/credentials/tls.hpp"

namespace dshc::proxy {
namespace {

// OwnPort keeps a listener's port from every other listener. On POSIX it is SO_REUSEADDR, which also lets
// dshc take a port that is lingering after an earlier run. On Windows that option would let another program
// share the port.
#ifdef _WIN32
using OwnPort = asio::detail::socket_option::boolean<SOL_SOCKET, SO_EXCLUSIVEADDRUSE>;
constexpr int kAddressNotAvailable = WSAEADDRNOTAVAIL;
#else
using OwnPort = Listener::reuse_address;
constexpr int kAddressNotAvailable = EADDRNOTAVAIL;
#endif

/// Whether listening at `address` has failed because the machine has no IPv6.
bool lacks_ipv6(const SocketAddress& address, const std::error_code& error) {
  return address.address().is_v6() &&
         (error == asio::error::address_family_not_supported || error.value() == kAddressNotAvailable);
}

Task<> accept_clients(Shared& shared, Listener listener, Entrance entrance) {
  for (;;) co_await accept_client(shared, listener, entrance);
}

}  // namespace

Server::Server(const EffectivePolicy& effective, Settings settings)
    : settings_(std::move(settings)), shared_{{effective, settings_}, settings_} {
  platform::raise_file_limit();
  if (runtime::needs_tls(settings_.options.keys))
    shared_.tls = std::make_shared<Tls>(settings_.options.roots);
}

std::string Server::authority() const { return shared_.tls ? shared_.tls->authority().certificate() : ""; }

Listener Server::open_listener(Entrance entrance, const SocketAddress& address, std::error_code& error) {
  Listener listener(context_);
  if (entrance == Entrance::kToSandbox || !settings_.inner_socket) {
    listener.open(address.protocol(), error);
  } else if (const int inner = settings_.inner_socket(address.protocol().family(), SOCK_STREAM); inner >= 0) {
    listener.assign(address.protocol(), static_cast<NativeSocket>(inner), error);
  } else {
    error = {errno, asio::system_category()};
  }
  if (!error) listener.set_option(OwnPort(true), error);
  if (!error && address.address().is_v6()) listener.set_option(asio::ip::v6_only(true), error);
  if (!error) listener.bind(address, error);
  if (!error) listener.listen(Listener::max_listen_connections, error);
  return listener;
}

unsigned Server::listen(Entrance entrance, const std::vector<std::string>& addresses, unsigned port) {
  std::vector<Listener> listeners;
  for (const std::string& text : addresses) {
    const SocketAddress address(asio::ip::make_address(text), static_cast<std::uint16_t>(port));
    std::error_code error;
    Listener listener = open_listener(entrance, address, error);
    if (lacks_ipv6(address, error)) continue;
    if (error) throw SystemError(error);
    port = listener.local_endpoint().port();
    listeners.push_back(std::move(listener));
  }
  for (Listener& listener : listeners)
    asio::co_spawn(context_, accept_clients(shared_, std::move(listener), entrance), asio::detached);
  return port;
}

void Server::serve() {
  while (!stopped_ && context_.run_one() != 0) continue;
}

void Server::flush() {
  const auto last = std::chrono::steady_clock::now() + std::chrono::seconds(settings_.timeout);
  while (context_.poll_one() != 0 && std::chrono::steady_clock::now() < last) continue;
  while (shared_.sending != 0 && context_.run_one_until(last) != 0) continue;
  if (shared_.sending != 0) {
    static_cast<void>(std::fputs(
        "dshc: a server has not taken all that the command sent, and its connection is reset\n", stderr));
  }
}

}  // namespace dshc::proxy
