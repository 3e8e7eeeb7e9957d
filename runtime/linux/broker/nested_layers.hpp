// Keeps the broker from undoing a Landlock sandbox that the command starts inside dshc's, as Codex or another
// dshc does. The broker makes the calls of such a process in a thread that has entered the same layers.
//
// The kernel does not say which layers a process has. So the broker marks a process that adds one, by
// lowering its hard limit RLIMIT_LOCKS. Linux does not use that limit, children inherit it, and the filter
// lets no process change it.
#pragma once

#include <sys/resource.h>

#include <vector>

#include "runtime/platform/posix/descriptor.hpp"

namespace dshc::runtime::broker {

/// Descriptors of Landlock rulesets, the outermost first. A negative one could not be copied from its
/// process, and makes enter_layers() fail.
using Rulesets = std::vector<int>;

/// Restricts the calling thread. Returns false, with errno set, if it cannot.
bool enter_layers(const Rulesets& rulesets);

/// Whether this kernel knows these flags of landlock_restrict_self.
bool are_valid_layer_flags(int flags);

/// Methods throw SystemError.
class NestedLayers {
 public:
  NestedLayers();

  /// Notes that the process of `thread` is about to enter `ruleset`.
  void add(pid_t thread, Descriptor ruleset);
  [[nodiscard]] Rulesets of(pid_t thread) const;

 private:
  /// 0 for a process without layers of its own, and else one more than the index of its last in `layers_`.
  [[nodiscard]] std::size_t mark_of(pid_t thread) const;

  struct Layer {
    std::size_t outer_mark;
    Descriptor ruleset;
  };
  std::vector<Layer> layers_;
  /// The limit of a process with the mark 0.
  rlim_t unmarked_ = 0;
};

}  // namespace dshc::runtime::broker
