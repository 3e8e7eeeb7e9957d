// The FUSE request handlers of the live view, which `dshc run --live` mounts over a directory tree to check
// each access against the policy.
#pragma once

#include "runtime/linux/file_rules.hpp"
#include "runtime/linux/live/locks.hpp"
#include "runtime/linux/live/nodes.hpp"

namespace dshc::runtime::live {

/// The state of one served directory tree.
struct Tree {
  const FileRules& rules;
  Nodes nodes;
  Locks locks{};
  fuse_session* session = nullptr;
};

/// Rewrites a FUSE_TMPFILE request as a FUSE_CREATE, since libfuse knows the former only from version 3.17.
/// It has to be called on each request before libfuse sees it.
void accept_tmpfile(const fuse_buf& request);

/// The table of handlers for a FUSE session. The session's user data must point to a Tree.
fuse_lowlevel_ops operations();

}  // namespace dshc::runtime::live
