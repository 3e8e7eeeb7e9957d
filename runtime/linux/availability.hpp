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
/// Whether this process can install a seccomp listener of that kind, and read the arguments of its calls. The
/// broker needs Listening::kToAct, and Landlock as well; a ConnectWatch needs Listening::kToWatch.
Availability listening_availability(Listening kind);

/// Starts a minimal sandbox, to find out whether namespaces and mounts can be made at all: by the program
/// `bwrap`, or by dshc itself if that is empty.
Availability try_enclosure(const std::string& bwrap);

/// Advice to append to an error from making an enclosure, starting with "; ", or "" if it is not a known one.
std::string enclosure_remedy(const std::string& error);

}  // namespace dshc::runtime
