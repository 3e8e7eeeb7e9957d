// Turns a planned ruleset into one that the kernel holds, and restricts a thread with it.
#pragma once

#include <sys/stat.h>

#include "runtime/platform/posix/descriptor.hpp"
#include "targets/landlock/landlock.hpp"

namespace dshc::runtime {

/// Methods throw Failure.
class LandlockLayer {
 public:
  /// Has the plan's rules, and rules that let the standard streams be opened again by name.
  explicit LandlockLayer(const landlock::Ruleset& plan);

  /// Adds a rule for an open file or directory. Rights that the layer does not handle are left out.
  void grant(int file, landlock::Mask access);
  /// The rights that rules give to the file with this status itself, without those of the directories above.
  [[nodiscard]] landlock::Mask granted(const struct stat& status) const;

  /// Restricts the calling thread, which must have set no_new_privs, and all that it starts.
  void enter() const;

 private:
  void add_path_rule(const landlock::PathRule& rule);
  void add_stream_rules() const;

  Descriptor ruleset_;
  landlock::Mask handled_;
  /// By device and inode number. The kernel keeps a rule's inode, so its number is not used again.
  std::map<std::pair<dev_t, ino_t>, landlock::Mask> granted_;
};

}  // namespace dshc::runtime
