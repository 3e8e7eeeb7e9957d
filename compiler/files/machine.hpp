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

/// The nearest directory at or above the real path `directory` that contains `.git`, or else `directory`
/// itself. The real path `home`, `/` and the root of a drive are never chosen, and the search stops at them.
std::optional<std::string> find_workspace(const FileSystem& files, const std::string& directory,
                                          const std::string& home);

/// The failure of a command that has to find the workspace from a current directory that has been removed.
Failure current_directory_is_gone();

/// Throws Failure if a path rule of `effective` depends on a parameter that has no value.
void require_values(const EffectivePolicy& effective);

}  // namespace dshc
