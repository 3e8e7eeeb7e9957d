// The sandboxes of Linux: namespaces and mounts outside, Landlock and the broker inside, or both, and always
// a seccomp filter. targets/linux/ plans them, and this starts what was planned.
#pragma once

#include "runtime/launch/backend.hpp"

namespace dshc::runtime {

/// The back ends of layers::kBackends, in that order. `linux` comes twice: dshc makes its namespaces itself
/// or, where only bwrap may, has bwrap make them.
Backends linux_backends();

/// See Runtime::unconfined.
std::unique_ptr<Sandbox> start_unconfined(const Streams& streams);

}  // namespace dshc::runtime
