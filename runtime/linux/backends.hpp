// The sandboxes of Linux: bwrap's namespaces and mounts outside, Landlock inside, or both, and always a
// seccomp filter. targets/linux/ plans them, and this starts what was planned.
#pragma once

#include "runtime/launch/backend.hpp"

namespace dshc::runtime {

/// A back end for each of layers::kBackends, in that order.
Backends linux_backends();

/// See Runtime::unconfined.
std::unique_ptr<Sandbox> start_unconfined(const Streams& streams);

}  // namespace dshc::runtime
