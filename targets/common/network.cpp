#include "targets/common/network.hpp"

#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"

namespace dshc {
namespace {

constexpr std::array kProtocols{Protocol::kTcp, Protocol::kUdp};

std::string spell_ports(Protocol protocol, PortRange ports) {
  const std::string_view name = protocol == Protocol::kTcp ? "TCP" : "UDP";
  if (ports == PortRange{}) return sformat("every {} port", name);
  if (ports.first == ports.last) return sformat("{} port {}", name, ports.first);
  return sformat("{} ports {}-{}", name, ports.first, ports.last);
}

}  // namespace

std::vector<PortRange> port_runs(const Set& set, const std::function<bool(PortRange)>& holds) {
  std::set<unsigned> cuts;
  set.for_each_pattern([&](const Pattern& pattern, bool /*adds*/) {
    cuts.insert({ports_of(pattern).first, ports_of(pattern).last + 1});
  });
  std::vector<PortRange> runs;
  for (auto cut = cuts.begin(); cut != cuts.end() && std::next(cut) != cuts.end(); ++cut) {
    const PortRange ports{*cut, *std::next(cut) - 1};
    if (!holds(ports)) continue;
    if (runs.empty() || runs.back().last + 1 != ports.first) runs.push_back(ports);
    runs.back().last = ports.last;
  }
  return runs;
}

std::vector<OpenPorts> open_ports(const EffectivePolicy& effective, Axis axis) {
  const Set& allowed = effective.allowed(axis);
  std::vector<OpenPorts> open;
  for (const Protocol protocol : kProtocols) {
    for (const bool local : {false, true}) {
      const auto is_open = [&](PortRange ports) {
        const Set here = allowed & every_host(protocol, ports);
        return !is_empty(here) && is_subset(here, loopback(protocol, ports)) == local;
      };
      for (const PortRange ports : port_runs(allowed, is_open)) open.push_back({protocol, ports, local});
    }
  }
  std::ranges::sort(open, {}, [](const OpenPorts& run) { return std::pair(run.protocol, run.ports.first); });
  return open;
}

Set on_every_host(const std::vector<OpenPorts>& open) {
  std::vector<Set> sets;
  sets.reserve(open.size());
  for (const OpenPorts& each : open) sets.push_back(every_host(each.protocol, each.ports));
  return Set::of(sets);
}

bool allows_all_traffic(const EffectivePolicy& effective, Axis axis) {
  return is_subset(any_endpoint(), effective.allowed(axis));
}

bool is_network_open(const EffectivePolicy& effective) {
  return allows_all_traffic(effective, Axis::kConnect) && allows_all_traffic(effective, Axis::kListen);
}

void add_unfiltered_network(const EffectivePolicy& effective, std::string_view backend, Gaps& gaps) {
  constexpr std::array kBoth{Axis::kConnect, Axis::kListen};
  if (is_network_open(effective)) return;
  const std::string message =
      sformat("{} cannot filter the network: accepting this opens everything, in and out", backend);
  for (const Axis axis : kBoth) {
    for (const Term& term : effective.allows(axis))
      gaps.add(Code::kNetworkFilter, &term, axis, term.set & effective.allowed(axis), message);
    for (const Term& term : effective.denies(axis))
      gaps.add(Code::kNetworkFilter, &term, axis, term.set, message);
  }
  // An axis that allows nothing, as with `connect none`, may have no term for the loop above to report. It is
  // opened too, so it needs a gap of its own.
  const Set asked = effective.allowed(Axis::kConnect) | effective.allowed(Axis::kListen);
  for (const Axis axis : kBoth) {
    if (is_empty(effective.allowed(axis)))
      gaps.add(Code::kNetworkFilter, nullptr, axis, is_empty(asked) ? any_endpoint() : asked, message);
  }
}

void add_port_filter_gaps(const EffectivePolicy& effective, Axis axis, const Set& enforced, Gaps& gaps) {
  const Set extra = enforced - effective.allowed(axis);
  if (is_empty(extra)) return;
  const std::string_view where = axis == Axis::kConnect ? "to every host" : "on every address";
  Set explained;
  for (const Protocol protocol : kProtocols) {
    // What is let through on each range of ports, or nothing if the policy allows all of that. A long list of
    // hosts has few ranges.
    std::map<std::string, Set> widened;
    std::set<std::string> reported;
    for (const Term& term : effective.allows(axis)) {
      const PortRange ports = ports_of(term.head.pattern());
      const std::string name = spell_ports(protocol, ports);
      if (!widened.contains(name)) {
        const Set open = enforced & every_host(protocol, ports);
        widened[name] = is_subset(open, effective.allows(axis).all()) ? Set() : open;
      }
      const std::string message =
          sformat("hosts cannot be filtered: accepting this opens {} {}", name, where);
      if (gaps.add(Code::kNetworkFilter, &term, axis, term.set & widened[name], message) &&
          reported.insert(name).second)
        explained = explained | widened[name];
    }
  }
  for (const Term& term : effective.denies(axis)) {
    gaps.add(Code::kNetworkFilter, &term, axis, term.set & enforced, [](const std::string& witness) {
      return sformat("this deny cannot be enforced: accepting it opens `{}`", witness);
    });
  }
  gaps.add(Code::kNetworkFilter, nullptr, axis, extra - explained - effective.denied(axis),
           [&](const std::string& witness) {
             return sformat(
                 "the back end cannot list so many ports: accepting this opens every port {}, such as `{}`",
                 where, witness);
           });
}

}  // namespace dshc
