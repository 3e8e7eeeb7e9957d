// The answers to the kernel's requests on one served tree.
#pragma once

#include "runtime/linux/live/locks.hpp"
#include "runtime/linux/live/nodes.hpp"
#include "runtime/linux/live/rules.hpp"

namespace dshc::runtime::live {

struct Tree {
  Rules rules;
  Nodes nodes;
  Locks locks{};
  fuse_session* session = nullptr;
};

/// For a session whose user data is a Tree.
fuse_lowlevel_ops operations();

}  // namespace dshc::runtime::live
