// Builds a sandbox's file tree from bwrap's mount options. The calling process must have a mount namespace of
// its own, and the capabilities to change it. The functions throw Failure.
#pragma once

#include "runtime/platform/posix/descriptor.hpp"
#include "targets/bwrap/bwrap.hpp"

namespace dshc::runtime {

/// Keeps the mounts that this process makes from appearing in the namespace that its own was copied from.
void keep_mounts_private();

/// Builds the tree, and makes it the root and the current directory. A mount is left out if its source or its
/// mount point has vanished from the host. An option that this does not know is a failure. If the tree has no
/// /proc, this returns a detached one for the calling process's PID namespace.
Descriptor enter_mounts(const bwrap::Options& options);

}  // namespace dshc::runtime
