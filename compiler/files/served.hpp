#pragma once

#include "compiler/files/walk.hpp"
#include "compiler/semantics/effective_policy.hpp"

namespace dshc {

/// The topmost of the `granted` directories in which something has fewer rights than the directory itself.
/// For `/` its subdirectories stand in, and the kernel's own file systems are never among them.
PathSet trees_to_serve(const EffectivePolicy& effective, const FileSystem& files, PathSet granted);

}  // namespace dshc
