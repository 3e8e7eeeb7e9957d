// Chooses the directory trees that `run --live` serves. Access to a served tree is filtered while the command
// runs, so the tree need not be searched for denied files beforehand.
#pragma once

#include "compiler/files/walk.hpp"
#include "compiler/semantics/effective_policy.hpp"

namespace dshc {

/// Returns the topmost of the `granted` directories that can be read or written but may contain a path that
/// cannot. If `/` is granted, its subdirectories are considered in its place. Nothing in /dev, /proc or /sys
/// is ever returned.
PathSet trees_to_serve(const EffectivePolicy& effective, const FileSystem& files, PathSet granted);

}  // namespace dshc
