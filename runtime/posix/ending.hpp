// Turns a command's wait status into an Ending.
#pragma once

#include <sys/wait.h>

#include "runtime/launch/sandbox.hpp"
#include "runtime/platform/posix/system_calls.hpp"

namespace dshc::runtime {

/// The Ending for a status of waitpid. `is_out_of_time` says that the time limit has sent SIGKILL, which may
/// have come too late.
inline Ending ending_of(int wait_status, bool is_out_of_time) {
  const int status = shell_status(wait_status);
  if (!WIFSIGNALED(wait_status)) return {Ending::Cause::kExit, status};
  return {is_out_of_time && status == kKilledStatus ? Ending::Cause::kTimeLimit : Ending::Cause::kSignal,
          status};
}

}  // namespace dshc::runtime
