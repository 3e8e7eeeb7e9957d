// The loop that takes the calls which a seccomp filter sends to its listener; see seccomp_unotify(2).
#pragma once

#include <linux/seccomp.h>

#include <functional>

#include "runtime/platform/posix/descriptor.hpp"

namespace dshc::runtime {

/// Answers one call. It must not throw.
using CallHandler = std::function<void(int listener, const seccomp_notif&)>;

/// Serves in a new thread, until no process is left that could send a call. If that thread stops, every call
/// that it would answer fails.
void serve_in_background(Descriptor listener, CallHandler handler);

}  // namespace dshc::runtime
