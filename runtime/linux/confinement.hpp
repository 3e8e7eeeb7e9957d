#pragma once

#include "runtime/linux/job.hpp"

namespace dshc::runtime {

/// Applies the job's confinement to this process, and executes the job's command in it. Exits with 125 if
/// confining fails, and as a shell does with 126 or 127 if the command cannot be run or found.
[[noreturn]] void confine_and_exec(const Job& job);

}  // namespace dshc::runtime
