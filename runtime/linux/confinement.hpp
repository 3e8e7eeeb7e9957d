// Starts a job's command as a child of the sandbox's init, under the job's confinement.
#pragma once

#include <sys/types.h>

#include "runtime/linux/job.hpp"

namespace dshc::runtime {

/// Returns the command's process. That exits with 125 if confining it fails, and as a shell does with 126 or
/// 127 if the command cannot be run or found. Throws Failure if it cannot be started.
///
/// The calling process gives up its privileges first. If the job has a broker, it also enters the broker's
/// Landlock layer, and starts the broker as a thread. That appends to the DenialLog `denials`, and finds the
/// sandbox's processes in the directory `proc`, or in /proc if that is negative.
pid_t start_command(const Job& job, int denials, int proc);

}  // namespace dshc::runtime
