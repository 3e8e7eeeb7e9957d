#include "runtime/linux/private_network.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <sstream>

#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"
#include "runtime/linux/listener.hpp"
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

/// The loopback ports to relay for `axis`. A long run of ports cannot have a listener each, so for `connect`
/// only those are taken on which the host has a server now.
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

/// Opens a listener on `port` at each address, and says whether that worked; if not, none is added. An
/// address that the machine lacks, as without IPv6, is passed over.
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

/// Opens every listener of the private network. `ports` gets the report for dshc: the proxy's port, and then
/// the `listen` ports that could not be opened on the host, separated by spaces.
std::vector<Entrance> open_all(const EffectivePolicy& effective, const proxy::Settings& settings,
                               std::string& ports) {
  std::vector<Entrance> entrances;
  // The sandbox's init makes the inner sockets, since a socket belongs to the network namespace in which it
  // was made. They are bound here, because the user who owns a user namespace may bind ports below 1024 in
  // it, while the init has no capabilities.
  std::set<unsigned> outward = relayed_ports(effective, Axis::kConnect);
  for (const unsigned port : relayed_ports(effective, Axis::kListen)) {
    // A port that is relayed into the sandbox cannot also be relayed out of it: the outward listener would
    // take the port that the command's server needs.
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

PrivateNetwork::PrivateNetwork(const EffectivePolicy& effective, const proxy::Settings& settings) {
  auto [stop_reader, stop_writer] = make_pipe();
  auto [report_reader, report_writer] = make_pipe();
  process_ = static_cast<pid_t>(must(fork(), "start the proxy"));
  if (process_ != 0) {
    stop_pipe_ = std::move(stop_writer);
    report_ = std::move(report_reader);
    return;
  }
  stop_writer = Descriptor();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "dshc-proxy");
  try {
    std::string ports;
    std::vector<Entrance> entrances = open_all(effective, settings, ports);
    write_fully(report_writer.get(), ports);
    report_writer = Descriptor();
    serve(effective, settings, std::move(entrances), std::move(stop_reader));
  } catch (const std::exception& error) {
    if (!report_writer)
      exit_child(1,
                 sformat("the proxy failed, so the network is closed: {}", std::string_view(error.what())));
    write_fully(report_writer.get(), error.what());
  }
  _exit(0);
}

NetworkPorts PrivateNetwork::await_ports() {
  const std::string said = drained(report_);
  report_ = Descriptor();
  std::istringstream numbers(said);
  unsigned port = 0;
  if (!(numbers >> port)) throw Failure(said.empty() ? "the proxy did not start" : said);
  NetworkPorts ports{port};
  while (numbers >> port) ports.unavailable.push_back(port);
  return ports;
}

PrivateNetwork::~PrivateNetwork() {
  // A proxy that has not reported yet may be waiting for sockets from an init that will never answer.
  if (report_) kill(process_, SIGKILL);
  stop_pipe_ = Descriptor();
  waitpid(process_, nullptr, 0);
}

}  // namespace dshc::runtime
