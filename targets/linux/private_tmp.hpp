// The private /tmp of `dshc run`. Many programs, such as Java's, use /tmp whatever TMPDIR says, so a sandbox
// with mounts gets an empty one that is its alone.
#pragma once

#include "targets/landlock/landlock.hpp"

namespace dshc::layers {

/// Whether a sandbox with mounts gets a private /tmp. It does if the policy lets TMPDIR be written, and
/// neither lets /tmp be written nor has a rule for /tmp itself.
bool has_private_tmp(const FileView& view);

struct PrivateTmp {
  /// All of /tmp but the entries that lead to the host's files.
  Set paths{};
  /// The Landlock rights for /tmp. They reach the host's files that are mounted in it, too.
  landlock::Mask access = 0;
  /// Whether `access` lacks the rights to write, which the broker grants instead.
  bool is_brokered = false;
};

PrivateTmp plan_private_tmp(const FileView& view);

}  // namespace dshc::layers
