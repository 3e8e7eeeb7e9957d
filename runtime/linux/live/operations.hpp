// The FUSE request handlers of the live view, which `dshc run --live` mounts over a directory tree to check
// each access against the policy.
#pragma once

#include "runtime/linux/live/locks.hpp"
#include "runtime/linux/live/nodes.hpp"
#include "runtime/linux/live/rules.hpp"

namespace dshc::runtime::live {

/// The state of one served directory tree.
struct Tree {
  Rules rules;
  Nodes nodes;
  Locks locks{};
  fuse_session* session = nullptr;
};

/// The table of handlers for a FUSE session. The session's user data must point to a Tree.
fuse_lowlevel_ops operations();

}  // namespace dshc::runtime::live
