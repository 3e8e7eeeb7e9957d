// The system calls that go to the broker, and the few operations that they come down to.
#pragma once

#include <linux/seccomp.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "runtime/linux/filter_builder.hpp"
#include "targets/linux/broker.hpp"

namespace dshc::runtime::broker {

/// After each is the meaning of its arguments. A `file` is three: a directory's descriptor, a path from there
/// and AT_ flags; a null path stands for the descriptor's own file. An `entry` is the first two of those.
enum class Operation {
  kNone,
  kOpen,           // entry, flags, mode
  kOpenHow,        // entry, open_how, size
  kMakeDirectory,  // entry, mode
  kMakeNode,       // entry, mode
  kMakeSymlink,    // entry, text
  kBind,           // socket, address, size
  kConnect,        // socket, address, size; only to be watched
  kRemove,         // entry, flags
  kRename,         // entry, entry, flags
  kMakeHardLink,   // entry, entry, flags
  kExecute,        // file
  kRestrictSelf,   // ruleset, flags
  // Landlock does not control the following, or not at every ABI, so the broker never leaves them to the
  // kernel.
  kTruncate,         // file, size
  kChangeMode,       // file, mode
  kChangeOwner,      // file, user, group
  kSetTimespecs,     // file, times
  kSetTimevals,      // file, times
  kSetSeconds,       // file, times
  kSetAttribute,     // file, name, value, size, flags
  kRemoveAttribute,  // file, name
};

struct Call {
  Operation operation = Operation::kNone;
  std::array<std::uint64_t, 7> arguments{};

  /// An argument of the type `int`, of which the kernel ignores the upper bits.
  [[nodiscard]] int number(std::size_t index) const { return static_cast<int>(arguments.at(index)); }
};

class CallDecoder {
 public:
  CallDecoder();
  [[nodiscard]] Call decode(const seccomp_data& raw) const;

 private:
  /// For each row of the table of calls, its number on this processor.
  std::vector<int> numbers_;
};

/// Has `filter` send the command's calls to the broker.
void add_calls(FilterBuilder& filter, const layers::Broker& plan);

}  // namespace dshc::runtime::broker
