// Which Linux back ends work on this machine, found by trying them.
#pragma once

#include "runtime/launch/runtime.hpp"
#include "runtime/linux/seccomp.hpp"

namespace dshc::runtime {

/// The kernel's Landlock ABI, or 0 without Landlock.
unsigned landlock_abi();

Availability landlock_availability();
/// Whether the bwrap on PATH accepts the options that dshc compiles.
Availability bwrap_availability();

/// Whether dshc can make the namespaces of the back end `linux`, or else bwrap can.
Availability linux_availability();
/// Whether a broker can be had, which needs Landlock as well, or for Listening::kToWatch a ConnectWatch.
Availability listening_availability(Listening kind);

/// Tries the least enclosure that shows whether `bwrap`, or if that is empty dshc itself, can make any.
Availability try_enclosure(const std::string& bwrap);

/// Advice to append to an error from making an enclosure, starting with "; ", or "" if it is not a known one.
std::string enclosure_remedy(const std::string& error);

}  // namespace dshc::runtime
