#include "targets/linux/network.hpp"

#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"
#include "targets/common/network.hpp"
#include "targets/common/proxied.hpp"

namespace dshc::layers {
namespace {

/// Every TCP endpoint on a port of one of the long `runs`.
Set on_long_runs(const std::vector<PortRange>& runs) {
  std::vector<Set> endpoints;
  for (const PortRange run : runs) {
    if (is_long_run(run)) endpoints.push_back(every_host(Protocol::kTcp, run));
  }
  return Set::of(endpoints);
}

std::vector<PortRange> connectable_ports(const EffectivePolicy& effective) {
  const Set& allowed = effective.allowed(Axis::kConnect);
  return port_runs(allowed, [&](PortRange run) { return overlap(allowed, every_host(Protocol::kTcp, run)); });
}

void add_listen_gaps(const EffectivePolicy& effective, Gaps& gaps) {
  constexpr Axis axis = Axis::kListen;
  const Set too_many = on_long_runs(loopback_ports(effective, axis)) & loopback(Protocol::kTcp);
  const Set elsewhere =
      every_host(Protocol::kTcp) - unrestricted_ports(effective, axis) - loopback(Protocol::kTcp);
  for (const Term& term : effective.allows(axis)) {
    const Set allowed = term.set & effective.allowed(axis);
    gaps.add(Code::kProxyLimit, &term, axis, allowed & too_many,
             sformat("of more than {} loopback ports in a row, none can be reached from outside",
                     kMostRelayedPorts));
    if (!overlap(allowed, parse_endpoint("127.0.0.1") | parse_endpoint("[::1]")))
      gaps.add(Code::kProxyLimit, &term, axis, allowed & loopback(Protocol::kTcp),
               "of the loopback addresses, only 127.0.0.1 and ::1 are relayed");
    gaps.add(Code::kProxyLimit, &term, axis, allowed & elsewhere,
             "a server can be reached on loopback or on every address, not on some");
  }
}

}  // namespace

std::vector<PortRange> loopback_ports(const EffectivePolicy& effective, Axis axis) {
  const Set& allowed = effective.allowed(axis);
  return port_runs(allowed, [&](PortRange run) { return overlap(allowed, loopback(Protocol::kTcp, run)); });
}

std::set<unsigned> foreseeable_ports(const EffectivePolicy& effective) {
  std::vector<PortRange> runs{{22, 22}, {80, 80}, {443, 443}};
  for (const Term& term : effective.allows(Axis::kConnect)) runs.push_back(ports_of(term.head.pattern()));
  std::ranges::copy(connectable_ports(effective), std::back_inserter(runs));
  const Set remote = effective.allowed(Axis::kConnect) - loopback(Protocol::kTcp);
  std::set<unsigned> ports;
  for (const PortRange run : runs) {
    if (is_long_run(run) || !overlap(remote, every_host(Protocol::kTcp, run))) continue;
    for (unsigned port = run.first; port <= run.last; ++port) ports.insert(port);
  }
  return ports;
}

bool gains_by_private_network(const EffectivePolicy& effective, bool is_watched) {
  const Set& connect = effective.allowed(Axis::kConnect);
  return !is_empty(connect) &&
         is_subset(connect | effective.allowed(Axis::kListen), every_host(Protocol::kTcp)) &&
         std::ranges::none_of(loopback_ports(effective, Axis::kListen), is_long_run) &&
         (is_watched || std::ranges::none_of(connectable_ports(effective), is_long_run));
}

void add_private_network_gaps(const EffectivePolicy& effective, bool is_watched, Gaps& gaps) {
  for (const Axis axis : {Axis::kConnect, Axis::kListen}) {
    for (const Term& term : effective.allows(axis)) {
      gaps.add(Code::kProxyLimit, &term, axis,
               (term.set & effective.allowed(axis)) - every_host(Protocol::kTcp),
               "these rules need a private network, which only TCP leaves or enters");
    }
  }
  add_listen_gaps(effective, gaps);
  if (is_watched) return;
  const Set too_many = on_long_runs(connectable_ports(effective));
  for (const Term& term : effective.allows(Axis::kConnect)) {
    if (!is_long_run(ports_of(term.head.pattern()))) continue;
    gaps.add(Code::kProxyLimit, &term, Axis::kConnect,
             term.set & effective.allowed(Axis::kConnect) & too_many,
             "calls cannot be watched here, so a client that knows no proxy reaches only ports 22, 80 and "
             "443, and the loopback ports that were open at launch; name the others");
  }
}

void add_lookup_gap(const EffectivePolicy& effective, bool filters_udp_by_port, Gaps& gaps) {
  const Set& allowed = effective.allowed(Axis::kConnect);
  if (overlap(allowed, every_host(Protocol::kUdp, {53, 53}))) return;
  const std::string message = sformat(
      "names cannot be looked up, since DNS is closed; add `allow connect \"udp://*:53\"`{}",
      filters_udp_by_port ? "" : " and `accept old-kernel because \"...\"`, which here opens all UDP");
  for (const Term& term : effective.allows(Axis::kConnect))
    gaps.add(Code::kNoLookup, &term, Axis::kConnect, term.set & allowed & every_name(), message);
}

}  // namespace dshc::layers
