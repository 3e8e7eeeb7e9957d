// Writes the network section of a Seatbelt profile. A Seatbelt filter can name only the host `*` or
// `localhost`, and either one port or `*`. Port ranges therefore have to be listed port by port, and other
// hosts cannot be filtered at all.
#include "targets/common/network.hpp"

#include <utility>

#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"
#include "targets/seatbelt/citations.hpp"
#include "targets/seatbelt/sections.hpp"

namespace dshc::seatbelt {
namespace {

/// The most ports that one filter lists. If more are open, the closed ports are listed instead. If there are
/// too many of those as well, every port is opened and a gap is recorded.
constexpr std::size_t kMostPorts = 1024;

/// The filters for one axis, and the traffic that they really let through.
struct Lowered {
  std::vector<Filter> filters;
  std::vector<Set> enforced;
};

Filter endpoint(Axis axis, std::string_view protocol, std::string_view host, const std::string& port) {
  return string_filter(sformat("{} {}", axis == Axis::kConnect ? "remote" : "local", protocol),
                       sformat("{}:{}", host, port));
}

/// Adds to `lowered` the filter for those `runs` that have this protocol and whose
/// loopback_only equals `local`.
void lower_ports(Axis axis, Protocol protocol, bool local, const std::vector<OpenPorts>& runs,
                 Lowered& lowered) {
  const std::string_view name = protocol == Protocol::kTcp ? "tcp" : "udp";
  const std::string_view host = local ? "localhost" : "*";
  // Seatbelt cannot restrict a listener to the loopback interface, so a `localhost` filter limits
  // only outgoing connections.
  const auto traffic = [&](PortRange ports) {
    return local && axis == Axis::kConnect ? loopback(protocol, ports) : every_host(protocol, ports);
  };
  std::vector<bool> open(PortRange{}.last + 1);
  std::size_t count = 0;
  for (const OpenPorts& run : runs) {
    if (run.protocol != protocol || run.loopback_only != local) continue;
    lowered.enforced.push_back(traffic(run.ports));
    for (unsigned port = run.ports.first; port <= run.ports.last; ++port, ++count) open[port] = true;
  }
  if (count == 0) return;
  const auto listed = [&](bool wanted) {
    std::vector<Filter> filters;
    for (unsigned port = 1; port < open.size(); ++port) {
      if (open[port] == wanted) filters.push_back(endpoint(axis, name, host, std::to_string(port)));
    }
    return any_of(std::move(filters));
  };
  const Filter every_port = endpoint(axis, name, host, "*");
  if (count <= kMostPorts) {
    lowered.filters.push_back(listed(true));
  } else if (PortRange{}.last - count <= kMostPorts) {
    lowered.filters.push_back(except(every_port, listed(false)));
  } else {
    lowered.filters.push_back(every_port);
    lowered.enforced.push_back(traffic({}));
  }
}

Lowered lower_axis(const EffectivePolicy& effective, Axis axis, Gaps& gaps) {
  Filter all_traffic = endpoint(axis, "ip", "*", "*");
  if (allows_all_traffic(effective, axis)) return {{all_traffic}, {effective.everything(axis)}};
  const std::vector<OpenPorts> runs = open_ports(effective, axis);
  Lowered lowered;
  for (const Protocol protocol : {Protocol::kTcp, Protocol::kUdp}) {
    for (const bool local : {false, true}) lower_ports(axis, protocol, local, runs, lowered);
  }
  if (is_subset(every_host(Protocol::kOther), effective.allowed(axis))) {
    lowered.filters.push_back(
        except(all_traffic, any_of({endpoint(axis, "tcp", "*", "*"), endpoint(axis, "udp", "*", "*")})));
  }
  add_port_filter_gaps(effective, axis, Set::of(lowered.enforced), gaps);
  for (const OpenPorts& run : runs) {
    if (!run.loopback_only || axis != Axis::kConnect) continue;
    for (const Term& term : effective.allows(axis)) {
      gaps.add(Code::kLocalAddresses, &term, axis, term.set & loopback(run.protocol, run.ports),
               "to Seatbelt, `localhost` is every address of the machine");
    }
  }
  return lowered;
}

/// The rule for one axis, under a comment that cites the statements behind it.
Allow rule_for(const EffectivePolicy& effective, Axis axis, const Lowered& lowered) {
  std::vector<std::string> citations;
  std::set<std::string> known;
  for (const Terms* terms : {&effective.allows(axis), &effective.denies(axis)}) {
    const Rule* previous = nullptr;
    for (const Term& term : *terms) {
      if (std::exchange(previous, term.rule) == term.rule) continue;
      std::string citation = citation_of(effective.policy(), term.rule->span);
      if (known.insert(citation).second) citations.push_back(std::move(citation));
    }
  }
  return {axis == Axis::kConnect ? "network-outbound" : "network-inbound",
          group(name_of(axis) + "-ports", join(citations, "\n"), any_of(lowered.filters))};
}

}  // namespace

Network network_section(const EffectivePolicy& effective, Gaps& gaps) {
  const Lowered outgoing = lower_axis(effective, Axis::kConnect, gaps);
  const Lowered incoming = lower_axis(effective, Axis::kListen, gaps);
  if (outgoing.filters.empty() && incoming.filters.empty()) return {};
  return {{"The network, with the sockets and sysctls that find routes.",
           {rule_for(effective, Axis::kConnect, outgoing),
            rule_for(effective, Axis::kListen, incoming),
            {"system-socket",
             any_of({both(word_filter("socket-domain", "AF_SYSTEM"), word_filter("socket-protocol", "2")),
                     word_filter("socket-domain", "AF_ROUTE")})},
            {"network-outbound", string_filter("control-name", "com.apple.netsrc")},
            {"sysctl-read", string_filter("sysctl-name-prefix", "net.routetable")}}},
          Set::of(outgoing.enforced)};
}

}  // namespace dshc::seatbelt
