// Opens named pipes in threads of their own. Such an open blocks until the other end is opened, which the
// broker may have to do too.
#pragma once

#include "runtime/linux/broker/caller.hpp"

namespace dshc::runtime::broker {

/// Starts a thread that opens `pipe`, an O_PATH descriptor, with `flags` and answers the caller. It gives up
/// if the caller is killed or has a signal to handle.
void open_pipe_in_background(const Caller& caller, Descriptor pipe, int flags);

}  // namespace dshc::runtime::broker
