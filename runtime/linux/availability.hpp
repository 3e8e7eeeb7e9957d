// Which Linux back ends work on this machine, found by trying them.
#pragma once

#include "runtime/launch/runtime.hpp"

namespace dshc::runtime {

/// The kernel's Landlock ABI, or 0 without Landlock.
unsigned landlock_abi();

Availability landlock_availability();
/// Whether the bwrap on PATH accepts the options that dshc compiles.
Availability bwrap_availability();

/// Advice to append to an error message of bwrap's, starting with "; ", or "" if the error is not a known
/// one.
std::string bwrap_remedy(const std::string& error);

}  // namespace dshc::runtime
