// Makes the namespaces that bwrap's options ask for, without bwrap. mount_tree.hpp makes the mounts in them.
//
// bwrap reads the whole mount table again for each bind, and makes a missing mount point even among the
// user's files. dshc's own way takes linear time, and changes nothing on the host. It needs Linux 5.12.
#pragma once

#include <sys/types.h>

#include "targets/bwrap/bwrap.hpp"

namespace dshc::runtime {

/// A process's user and group. In a new user namespace they cannot be found out until they are mapped.
struct Identity {
  uid_t user;
  gid_t group;
};
Identity own_identity();

/// Maps `identity` to itself in the calling process's new user namespace. Throws Failure.
void map_identity(const Identity& identity);

/// Like fork(), but the child is the first process of the namespaces that `options` ask for, and has to call
/// set_up_namespaces(). The calling process must have one thread. Throws Failure.
pid_t fork_into_namespaces(const bwrap::Options& options);

/// Completes those namespaces, except for their mounts; see mount_tree.hpp. Throws Failure.
void set_up_namespaces(const bwrap::Options& options, const Identity& identity);

}  // namespace dshc::runtime
