// Which Linux back ends work on this machine, found by trying them.
#pragma once

#include <string>

namespace dshc::runtime {

/// The kernel's Landlock ABI, or 0 without Landlock.
unsigned landlock_abi();

/// What to do about an error of bwrap's, starting with "; ", or "" if nothing is known.
std::string bwrap_remedy(const std::string& error);

/// Why the options that dshc emits do not work with this machine's bwrap, or "" if they do.
std::string bwrap_problem();

}  // namespace dshc::runtime
