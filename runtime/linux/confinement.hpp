// Starts the command's process as a child of the sandbox's init, and confines it.
#pragma once

#include <sys/types.h>

#include "runtime/linux/job.hpp"
#include "runtime/linux/sandbox_init.hpp"
#include "runtime/platform/posix/descriptor.hpp"

namespace dshc::runtime {

/// A confined process that executes the Job which it is sent. It exits with 125 if confining it fails, and as
/// a shell does with 126 or 127 if the command cannot be run or found.
struct WaitingCommand {
  pid_t process;
  Descriptor channel;
};

/// The calling process gives up its privileges first. If there is a broker, it also enters the broker's
/// Landlock layer. The broker and the ConnectWatch are served by a new thread. Throws Failure.
WaitingCommand start_command(const Confinement& confinement, const InitDescriptors& descriptors);

}  // namespace dshc::runtime
