// Plans the broker of `dshc run`: a process that makes file system calls on the command's behalf.
//
// Landlock cannot deny a name inside an allowed tree, and a mount cannot protect a name that does not exist.
// So in a tree that holds a write deny, Landlock withholds every right to write, and the broker grants what
// the policy allows, name by name. It only ever adds access, so a race or a crash can only lose some.
#pragma once

#include "targets/landlock/landlock.hpp"

namespace dshc::layers {

/// What the broker and the live view let the command do, by real path.
struct Permissions {
  Set readable;
  Set writable;
  Set runnable;
  Set connectable;
  /// The unwritable paths on file systems that ignore case. This set ignores case too, and overrides
  /// `writable`.
  Set unwritable_in_any_case{};
  /// The links that may not be removed, though their own names are writable; see FileView::relaying_links.
  std::vector<std::string> pinned_links{};
  /// The workspace, and the topmost directories at which write allows start.
  std::vector<std::string> tops{};

  /// `axis` is one of kPathAxes.
  [[nodiscard]] bool allow(Axis axis, const std::string& path) const;
};

/// Exactly what the view's policy allows.
Permissions permissions_of(const FileView& view);

/// Settings for recording attempts. With these, the broker also inspects the calls that it leaves to the
/// kernel.
struct Watch {
  /// The accesses that are not recorded.
  Permissions unremarkable{};
  /// Whether to record sockets, ports and the links on the way as well, up to a far higher limit.
  bool is_thorough = false;
  /// `lasting` holds the paths whose writes reach the host, and `usual` those that the user's own policy lets
  /// be written. The broker refuses a rename from `lasting` to a path outside `usual`. That path is in a
  /// throwaway layer, so `mv` would copy the file there and then remove the only real copy.
  Set lasting{};
  Set usual{};
};

/// A thorough Watch that records each access which a sandbox for `baseline` would refuse.
Watch watch_beyond(const FileView& baseline);

struct Broker {
  Permissions permissions;
  /// Where Landlock withholds the rights to write, and where a file may lack the right to be read or run. The
  /// broker leaves every other path to the kernel.
  Set writes{};
  Set reads{};
  Set runs{};
  /// The paths of a private /tmp, if there is one.
  Set private_tmp{};
  /// The directories in which to make spares: files that have a Landlock rule to be run, which the broker can
  /// put in a new program's place. There is one on each file system where a new program may lack that right.
  std::vector<std::string> spare_directories{};
  /// The broker's own Landlock layer, which grants each allowed tree without the denies inside it.
  landlock::Ruleset ruleset{};
  std::optional<Watch> watch{};
};

struct BrokerSetting {
  unsigned abi;
  /// Whether the sandbox has mounts of its own.
  bool with_mounts;
  /// The paths of a private /tmp, if there is one, and whether Landlock withholds writing there.
  Set private_tmp;
  bool brokers_tmp;
};

/// Plans the broker that makes up for what the command's own rules, `paths`, withhold.
Broker plan_broker(const FileView& view, const landlock::PathPlan& paths, const BrokerSetting& setting,
                   const Gaps& gaps);

}  // namespace dshc::layers
