#include "runtime/linux/private_network.hpp"

#include <arpa/inet.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <sstream>

#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"
#include "runtime/launch/trusted.hpp"
#include "runtime/platform/linux/system_calls.hpp"
#include "targets/common/proxied.hpp"

namespace dshc::runtime {
namespace {

using proxy::Entrance;

/// The TCP ports on which something listens on the host.
std::set<unsigned> ports_in_use() {
  std::set<unsigned> ports;
  for (const char* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream lines(table);
    for (std::string slot, local, remote, state, rest;
         lines >> slot >> local >> remote >> state && std::getline(lines, rest);) {
      if (state == "0A")
        ports.insert(static_cast<unsigned>(std::stoul(local.substr(local.find(':') + 1), nullptr, 16)));
    }
  }
  return ports;
}

/// The loopback addresses on `port` that `axis` allows; for a listener that may have every address, those.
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

std::set<unsigned> relayed_ports(const EffectivePolicy& effective, Axis axis) {
  std::set<unsigned> ports;
  for (const PortRange run : loopback_ports(effective, axis)) {
    if (run.last - run.first < kMostRelayedPorts) {
      for (unsigned port = run.first; port <= run.last; ++port) ports.insert(port);
    } else if (axis == Axis::kConnect) {
      const std::set<unsigned> used = ports_in_use();
      ports.insert(used.lower_bound(run.first), used.upper_bound(run.last));
    }
  }
  return ports;
}

/// Says whether all could be opened. A machine may have no IPv6.
bool open_entrances(Entrance::Kind kind, const std::vector<std::string>& addresses, unsigned port,
                    const std::function<Descriptor(int)>& socket, std::vector<Entrance>& entrances) {
  std::vector<Entrance> opened;
  for (const std::string& address : addresses) {
    Descriptor listener = listener_at(address, port, socket);
    if (listener) {
      opened.push_back({kind, std::move(listener)});
    } else if (errno != EAFNOSUPPORT && errno != EADDRNOTAVAIL) {
      return false;
    }
  }
  std::ranges::move(opened, std::back_inserter(entrances));
  return true;
}

/// `ports` gets the proxy's, and then those that could not be opened on the host.
std::vector<Entrance> open_all(const EffectivePolicy& effective, const proxy::Settings& settings,
                               std::string& ports) {
  std::vector<Entrance> entrances;
  // The sandbox init makes the inner sockets, but they are bound here: whoever owns a user namespace may use
  // its low ports.
  std::set<unsigned> outward = relayed_ports(effective, Axis::kConnect);
  for (const unsigned port : relayed_ports(effective, Axis::kListen)) {
    // A port that leads inwards cannot also lead out.
    if (open_entrances(Entrance::Kind::kToSandbox, relayed_addresses(effective, Axis::kListen, port), port,
                       {}, entrances)) {
      outward.erase(port);
    } else {
      ports += sformat(" {}", port);
    }
  }
  for (const unsigned port : outward) {
    const bool opened =
        open_entrances(Entrance::Kind::kToHost, relayed_addresses(effective, Axis::kConnect, port), port,
                       settings.inner_socket, entrances);
    must(opened ? 0 : -1, sformat("relay port {} of the sandbox to the host", port));
  }
  Descriptor listener = listener_at("127.0.0.1", 0, settings.inner_socket);
  must(listener.get(), "open the proxy's port in the sandbox");
  ports.insert(0, std::to_string(port_of(listener)));
  entrances.push_back({Entrance::Kind::kProxy, std::move(listener)});
  return entrances;
}

}  // namespace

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
  // The port is at the same place in both families.
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  must(getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &size), "find a listener's port");
  return ntohs(address.sin6_port);
}

std::string find_resolver(const FileSystem& files, const Set& writable, const Environment& caller) {
  return find_trusted(files, writable, "getent", search_path(caller) + ":/usr/bin").value_or("");
}

PrivateNetwork::PrivateNetwork(const EffectivePolicy& effective, const proxy::Settings& settings) {
  auto [far_end, near_end] = make_pipe();
  auto [reader, writer] = make_pipe();
  process_ = static_cast<pid_t>(must(fork(), "start the proxy"));
  if (process_ != 0) {
    lifeline_ = std::move(near_end);
    report_ = std::move(reader);
    return;
  }
  near_end = Descriptor();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "dshc-proxy");
  try {
    std::string ports;
    std::vector<Entrance> entrances = open_all(effective, settings, ports);
    write_fully(writer.get(), ports);
    writer = Descriptor();
    serve(effective, settings, std::move(entrances), std::move(far_end));
  } catch (const std::exception& error) {
    if (!writer)
      exit_child(1,
                 sformat("the proxy failed, so the network is closed: {}", std::string_view(error.what())));
    write_fully(writer.get(), error.what());
  }
  _exit(0);
}

unsigned PrivateNetwork::await_port() {
  const std::string said = drained(report_);
  report_ = Descriptor();
  std::istringstream numbers(said);
  unsigned port = 0;
  if (!(numbers >> port)) throw Failure(said.empty() ? "the proxy did not start" : said);
  for (unsigned taken = 0; numbers >> taken;) taken_.push_back(taken);
  return port;
}

PrivateNetwork::~PrivateNetwork() {
  // It may be waiting for a sandbox init that will never come.
  if (report_) kill(process_, SIGKILL);
  close();
  waitpid(process_, nullptr, 0);
}

}  // namespace dshc::runtime
