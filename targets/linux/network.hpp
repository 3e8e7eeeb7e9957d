// Plans the network of `dshc run` on Linux: whether the sandbox shares the host's, or has a private one that
// only the proxy leads out of, and which ports the proxy serves there.
#pragma once

#include "compiler/items/endpoint.hpp"
#include "targets/common/gaps.hpp"

namespace dshc::layers {

/// The proxy needs a listener for each port. It opens none in advance for a run of consecutive ports that is
/// longer than this.
inline constexpr unsigned kMostRelayedPorts = 128;
inline bool is_long_run(PortRange run) { return run.last - run.first >= kMostRelayedPorts; }

/// The runs of TCP ports on which `axis` allows at least one loopback address.
std::vector<PortRange> loopback_ports(const EffectivePolicy& effective, Axis axis);
/// The ports on which the proxy listens in advance if dshc cannot watch `connect` calls, for clients that
/// ignore the proxy variables. They are the allowed ones among 22, 80, 443 and each short run of ports.
std::set<unsigned> foreseeable_ports(const EffectivePolicy& effective);

/// Whether a private network would serve a policy of port rules better than the host's: it opens a TCP port,
/// and allows nothing that the proxy cannot carry. `is_watched` says whether dshc can watch `connect` calls.
bool gains_by_private_network(const EffectivePolicy& effective, bool is_watched);

/// Records what a private network cannot carry.
void add_private_network_gaps(const EffectivePolicy& effective, bool is_watched, Gaps& gaps);
/// For the host's network, records that ports are open but no name server can be asked.
void add_lookup_gap(const EffectivePolicy& effective, bool filters_udp_by_port, Gaps& gaps);

}  // namespace dshc::layers
