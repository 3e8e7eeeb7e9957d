// Support for network rules that name hosts. No back end can enforce such rules, so the traffic has to go
// through dshc's filtering proxy.
#pragma once

#include "compiler/items/endpoint.hpp"
#include "compiler/semantics/environment.hpp"
#include "targets/common/gaps.hpp"

namespace dshc {

/// Whether filtering by port alone would allow more than the rules do, or a `credential` has to be added.
bool needs_proxy(const EffectivePolicy& effective);

/// The environment variables that tell programs to use a proxy on the loopback port `port`.
Environment proxy_variables(unsigned port);

/// Whether some `connect` rule needs a proxy on the host's loopback, because a filter by port cannot hold it.
bool has_proxied_hosts(const EffectivePolicy& effective);

/// Returns `effective` with the proxied hosts taken out of its `connect` allows, and the proxy's `port`
/// allowed instead. The policy must allow some connection.
EffectivePolicy through_proxy(const EffectivePolicy& effective, unsigned port);

/// These record the gaps of the rules that need a proxy: the first for an artifact that is used with `dshc
/// proxy`, and the second for `dshc run` on macOS. `upstream` says whether its proxy forwards connections to
/// another.
void add_external_proxy_gaps(const EffectivePolicy& effective, unsigned port, Gaps& gaps);
void add_loopback_proxy_gaps(const EffectivePolicy& effective, bool upstream, Gaps& gaps);

/// The TCP ports on which `axis` allows every host.
Set unrestricted_ports(const EffectivePolicy& effective, Axis axis);

/// Records that an upstream proxy, to which dshc's own forwards `traffic`, chooses the address of a name.
void add_upstream_gap(const EffectivePolicy& effective, const Set& traffic, Gaps& gaps);

}  // namespace dshc
