// Opening a named pipe waits for its other end, which the broker may have to open too.
#pragma once

#include "runtime/linux/broker/caller.hpp"

namespace dshc::runtime::broker {

/// Starts a thread that opens `pipe`, an O_PATH descriptor, with `flags` and answers the caller. It gives up
/// if the caller is killed or has a signal to handle.
void open_pipe_in_background(const Caller& caller, Descriptor pipe, int flags);

}  // namespace dshc::runtime::broker
