// Rules that name hosts, which only a proxy can hold.
#pragma once

#include "compiler/items/endpoint.hpp"
#include "compiler/semantics/environment.hpp"
#include "targets/common/gaps.hpp"

namespace dshc {

/// Whether filtering by port alone would allow more than the rules do.
bool needs_proxy(const EffectivePolicy& effective);

/// The variables that send programs to a proxy on a loopback port.
Environment proxy_variables(unsigned port);

/// For an artifact: `effective`, with the TCP rules that a back end on its system cannot hold replaced by the
/// proxy's port. Adds `external-proxy` for each.
EffectivePolicy through_proxy(const EffectivePolicy& effective, unsigned port, Gaps& gaps);

/// A run of ports longer than this is not given a listener for each.
inline constexpr unsigned kMostRelayedPorts = 128;

/// The ports on which `axis` allows a loopback address, in runs.
std::vector<PortRange> loopback_ports(const EffectivePolicy& effective, Axis axis);

/// For `run`, whose private network has the proxy as its only way in or out.
void add_private_network_gaps(const EffectivePolicy& effective, bool upstream, Gaps& gaps);

}  // namespace dshc
