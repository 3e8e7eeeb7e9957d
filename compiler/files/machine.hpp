// The values that parameters have on this machine.
#pragma once

#include "compiler/host/file_system.hpp"
#include "compiler/semantics/effective_policy.hpp"

namespace dshc {

/// Returns the values in `given`, plus a value from the environment or the file system for each other
/// parameter that has one there. The parameters of the policy's ceilings are included.
///
/// A relative path is made absolute from the current directory, unless it was given for a parameter that the
/// policy declares. Throws Failure if a path has `..` after a symbolic link.
Values machine_values(const Policy& policy, const Values& given, const ProcessContext& process,
                      const FileSystem& files);

/// If `workspace` is a linked Git worktree, returns the Git directory of its main repository. An earlier
/// sandboxed command may have written the worktree's `.git` pointer file, so the pointer is trusted only if
/// it leads out of the workspace to a repository that points back at this worktree.
std::optional<std::string> main_repository(const FileSystem& files, const std::string& workspace);

/// Throws Failure if a path rule of `effective` depends on a parameter that has no value.
void require_values(const EffectivePolicy& effective);

}  // namespace dshc
