#include "runtime/linux/network/listeners.hpp"

#include <asio/local/stream_protocol.hpp>
#include <cstring>
#include <fstream>

#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"
#include "runtime/linux/network/connect_watch.hpp"
#include "runtime/linux/network/routes.hpp"
#include "targets/linux/network.hpp"

namespace dshc::runtime {
namespace {

using proxy::Entrance;
using proxy::SocketAddress;

/// The TCP ports on which something listens on the host.
std::set<unsigned> ports_in_use() {
  std::set<unsigned> ports;
  for (const char* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream lines(table);
    for (std::string slot, local, remote, state, rest;
         lines >> slot >> local >> remote >> state && std::getline(lines, rest);) {
      // State 0A is LISTEN, and the port follows the address in hexadecimal.
      if (state == "0A")
        ports.insert(static_cast<unsigned>(std::stoul(local.substr(local.find(':') + 1), nullptr, 16)));
    }
  }
  return ports;
}

/// The addresses at which to relay `port`: the loopback addresses that `axis` allows, or the wildcard
/// addresses if the policy lets the command listen on every address.
std::vector<std::string> relayed_addresses(const EffectivePolicy& effective, Axis axis, unsigned port) {
  if (axis == Axis::kListen && is_subset(every_host(Protocol::kTcp, {port, port}), effective.allowed(axis)))
    return {"0.0.0.0", "::"};
  std::vector<std::string> addresses;
  if (effective.allowed(axis).contains(endpoint_subject(sformat("127.0.0.1:{}", port))))
    addresses.emplace_back("127.0.0.1");
  if (effective.allowed(axis).contains(endpoint_subject(sformat("[::1]:{}", port))))
    addresses.emplace_back("::1");
  return addresses;
}

/// The loopback ports to relay for `axis` from the start. A long range would need too many listeners, so of
/// such a range only the ports in `of_long_runs` are taken.
std::set<unsigned> relayed_ports(const EffectivePolicy& effective, Axis axis,
                                 const std::set<unsigned>& of_long_runs = {}) {
  std::set<unsigned> ports;
  for (const PortRange run : layers::loopback_ports(effective, axis)) {
    if (layers::is_long_run(run)) {
      ports.insert(of_long_runs.lower_bound(run.first), of_long_runs.upper_bound(run.last));
    } else {
      for (unsigned port = run.first; port <= run.last; ++port) ports.insert(port);
    }
  }
  return ports;
}

/// Whether a key goes to that loopback port unencrypted, and so to whoever listens there. That must never be
/// the command.
bool takes_plain_key(const std::vector<HeldKey>& keys, unsigned port) {
  return std::ranges::any_of(keys, [&](const HeldKey& held) {
    return std::ranges::any_of(
        held.origins, [&](const WebOrigin& origin) { return !origin.has_tls && origin.port == port; });
  });
}

/// The listeners for announced connections. Each is closed once those have arrived, so that it is not in the
/// way of a server of the command's own.
class OnDemandListeners : public std::enable_shared_from_this<OnDemandListeners> {
 public:
  /// Connections to the `served` addresses need no further listener, and those to the loopback ports in
  /// `inward` are for the command's own servers.
  OnDemandListeners(proxy::Server& server, std::set<SocketAddress> served, std::set<unsigned> inward)
      : server_(server), shared_(server.shared()), served_(std::move(served)), inward_(std::move(inward)) {}

  /// Returns the errno with which the connection is to fail, or 0.
  int prepare_for(const SocketAddress& address) {
    const proxy::Destination destination = shared_.stand_ins.destination_at(address);
    const std::string host = address.address().to_string();
    if (address.port() == 0 || host == kOwnIpv4Address || host == kOwnIpv6Address ||
        served_.contains(address))
      return 0;
    const bool could_admit = shared_.dialler.could_admit(destination);
    // A connection to loopback stays inside the sandbox, unless the host has a server on that port which the
    // command may reach. With a ConsentCheck, attempts on the host's other servers are recorded too.
    const bool is_loopback = address.address().is_loopback();
    if (is_loopback &&
        (inward_.contains(address.port()) || (!could_admit && !shared_.settings.options.consent) ||
         !ports_in_use().contains(address.port())))
      return 0;
    if (!could_admit || !shared_.dialler.has_consent({destination.text()})) {
      shared_.dialler.record_refusal(destination.text());
      return is_loopback ? 0 : EACCES;
    }
    const std::error_code error = expect_client(address);
    if (is_loopback) return 0;
    if (error) {
      shared_.settings.report(
          {destination.text(), false,
           sformat("cannot reach {}: {}", destination.text(),
                   error == asio::error::address_in_use
                       ? "a server inside has that port on every address; have it listen on localhost"
                       : error.message())});
    }
    return error.value();
  }

 private:
  struct Waiting {
    proxy::Listener listener;
    unsigned clients = 0;
    std::optional<proxy::Deadline> deadline{};
  };

  std::error_code expect_client(const SocketAddress& address) {
    const bool is_new = !waiting_.contains(address);
    // A deadline may just have closed the listener.
    if (is_new || !waiting_.at(address).listener.is_open()) {
      std::error_code error;
      proxy::Listener listener = server_.open_listener(Entrance::kToHost, address, error);
      if (error) return error;
      waiting_.try_emplace(address, Waiting{proxy::Listener(server_.context())}).first->second.listener =
          std::move(listener);
    }
    Waiting& waiting = waiting_.at(address);
    ++waiting.clients;
    waiting.deadline.emplace(waiting.listener, shared_.settings.timeout);
    if (is_new)
      asio::co_spawn(server_.context(), accept_expected(shared_from_this(), address), asio::detached);
    return {};
  }

  static proxy::Task<> accept_expected(std::shared_ptr<OnDemandListeners> self, SocketAddress address) {
    Waiting& waiting = self->waiting_.at(address);
    for (bool is_open = true; is_open && waiting.clients != 0; --waiting.clients)
      is_open = co_await proxy::accept_client(self->shared_, waiting.listener, Entrance::kToHost);
    self->waiting_.erase(address);
  }

  proxy::Server& server_;
  proxy::Shared& shared_;
  std::set<SocketAddress> served_;
  std::set<unsigned> inward_;
  std::map<SocketAddress, Waiting> waiting_;
};

proxy::Task<> answer_announcements(std::shared_ptr<OnDemandListeners> listeners,
                                   asio::local::stream_protocol::socket watch) {
  for (;;) {
    Announcement announcement{};
    co_await asio::async_read(watch, asio::buffer(&announcement, sizeof announcement), asio::use_awaitable);
    SocketAddress address;
    std::memcpy(address.data(), &announcement, sizeof announcement);
    int error = ECONNREFUSED;
    try {
      error = listeners->prepare_for(proxy::reached_by(address));
    } catch (const std::exception&) {
      // Such as a question about the rules that has run out of budget.
    }
    co_await asio::async_write(watch, asio::buffer(&error, sizeof error), asio::use_awaitable);
  }
}

}  // namespace

std::vector<unsigned> open_listeners(const EffectivePolicy& effective, proxy::Server& server,
                                     Descriptor announcements) {
  std::vector<unsigned> unavailable;
  std::map<unsigned, std::vector<std::string>> outward;
  const proxy::Settings& settings = server.shared().settings;
  // Relay loopback ports from the start, unless they can be opened on demand and the network has to mimic the
  // host's, where a port is closed while no server has it.
  if (!announcements || !settings.mimics_host_network) {
    for (const unsigned port :
         relayed_ports(effective, Axis::kConnect, announcements ? std::set<unsigned>() : ports_in_use()))
      outward[port] = relayed_addresses(effective, Axis::kConnect, port);
  }
  for (const unsigned port : announcements ? std::set<unsigned>() : layers::foreseeable_ports(effective))
    outward[port] = {"0.0.0.0", "::"};

  std::set<unsigned> inward;
  for (const unsigned port : relayed_ports(effective, Axis::kListen)) {
    if (takes_plain_key(settings.options.keys, port)) {
      unavailable.push_back(port);
      continue;
    }
    try {
      server.listen(Entrance::kToSandbox, relayed_addresses(effective, Axis::kListen, port), port);
      // A port that is relayed into the sandbox cannot also be relayed out of it: the outward listener would
      // take the port that the command's server needs.
      outward.erase(port);
      inward.insert(port);
    } catch (const SystemError&) {
      unavailable.push_back(port);
    }
  }
  std::set<SocketAddress> served;
  for (const auto& [port, addresses] : outward) {
    try {
      server.listen(Entrance::kToHost, addresses, port);
    } catch (const SystemError& error) {
      throw Failure(sformat("cannot relay port {} of the sandbox to the host: {}", port, error.message()));
    }
    for (const std::string& address : addresses)
      served.emplace(asio::ip::make_address(address), static_cast<std::uint16_t>(port));
  }
  if (announcements) {
    asio::local::stream_protocol::socket watch(server.context(), asio::local::stream_protocol(),
                                               announcements.release());
    asio::co_spawn(
        server.context(),
        answer_announcements(std::make_shared<OnDemandListeners>(server, served, inward), std::move(watch)),
        asio::detached);
  }
  return unavailable;
}

}  // namespace dshc::runtime
