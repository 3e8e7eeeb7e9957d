// The network as back ends see it: ports, but no hosts.
#pragma once

#include "compiler/items/endpoint.hpp"
#include "targets/common/gaps.hpp"

namespace dshc {

/// A run of ports on which the policy allows some host.
struct OpenPorts {
  Protocol protocol;
  PortRange ports;
  /// Nothing but loopback addresses is allowed on them.
  bool loopback_only;

  [[nodiscard]] bool is_every_port() const { return ports == PortRange{}; }
};

/// Ascending, TCP before UDP, for `connect` or `listen`.
std::vector<OpenPorts> open_ports(const EffectivePolicy& effective, Axis axis);
/// The longest runs of ports on which `holds`. It is asked about runs within which `set` treats all ports
/// alike.
std::vector<PortRange> port_runs(const Set& set, const std::function<bool(PortRange)>& holds);

/// Every host on all of `open`.
Set on_every_host(const std::vector<OpenPorts>& open);
bool allows_all_traffic(const EffectivePolicy& effective, Axis axis);

/// Adds `network-filter` for a `backend` that leaves the whole network open.
void add_unfiltered_network(const EffectivePolicy& effective, std::string_view backend, Gaps& gaps);
/// Adds `network-filter` for each rule that `enforced`, the traffic that a back end lets through, goes
/// beyond.
void add_port_filter_gaps(const EffectivePolicy& effective, Axis axis, const Set& enforced, Gaps& gaps);

}  // namespace dshc
