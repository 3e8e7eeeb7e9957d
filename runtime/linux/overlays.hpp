// Makes a ThrowawayLayer of overlay file systems, whose upper directories are in memory.
#pragma once

#include "runtime/launch/backend.hpp"

namespace dshc::runtime {

/// Changes the calling process's mount namespace, which must be its own. A tree that can have no overlay
/// becomes read-only. Throws Failure if none can, or if a tree might stay writable.
void mount_throwaway_layer(const ThrowawayLayer& layer);

}  // namespace dshc::runtime
