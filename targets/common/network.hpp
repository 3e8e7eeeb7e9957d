// Reduces `connect` and `listen` rules to lists of ports, for back ends that can filter by port but not by
// host, and records the gaps that result.
#pragma once

#include "compiler/items/endpoint.hpp"
#include "targets/common/gaps.hpp"

namespace dshc {

/// A range of consecutive ports on which the policy allows at least one host.
struct OpenPorts {
  Protocol protocol;
  PortRange ports;
  /// Whether the policy allows only loopback addresses on these ports.
  bool loopback_only;

  [[nodiscard]] bool is_every_port() const { return ports == PortRange{}; }
};

/// The open ports of `axis`, which is `connect` or `listen`. TCP comes before UDP, each in ascending order.
std::vector<OpenPorts> open_ports(const EffectivePolicy& effective, Axis axis);
/// The maximal port ranges for which the predicate `holds` is true. The ports are first split wherever a
/// pattern of `set` starts or ends, and the predicate is called once for each piece.
std::vector<PortRange> port_runs(const Set& set, const std::function<bool(PortRange)>& holds);

/// The endpoints of every host on the ports in `open`. This is what a filter by port alone lets through.
Set on_every_host(const std::vector<OpenPorts>& open);
bool allows_all_traffic(const EffectivePolicy& effective, Axis axis);
/// Whether all traffic is allowed, both out and in.
bool is_network_open(const EffectivePolicy& effective);

/// Records `network-filter` for a back end that leaves the whole network open, unless the policy allows all
/// traffic anyway. `backend` is its name, for the message.
void add_unfiltered_network(const EffectivePolicy& effective, std::string_view backend, Gaps& gaps);
/// Records `network-filter` wherever `enforced`, the traffic that the back end lets through, is more than
/// the policy allows. Each gap is attributed to the allow that is widened or the deny that is lost, if
/// there is one.
void add_port_filter_gaps(const EffectivePolicy& effective, Axis axis, const Set& enforced, Gaps& gaps);

}  // namespace dshc
