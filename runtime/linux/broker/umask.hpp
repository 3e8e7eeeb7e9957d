// Gives the broker its caller's umask, for the calls that make a file.
#pragma once

#include "runtime/linux/broker/caller.hpp"

namespace dshc::runtime::broker {

/// The umask is read anew each time. Sending umask() to the broker instead would let a signal make it fail,
/// which no program expects.
class Umask {
 public:
  /// Throws SystemError.
  void adopt(const Caller& caller);

 private:
  /// The latest caller, and its `status` in /proc, which takes as long to open as to read.
  pid_t thread_ = 0;
  Descriptor status_;
};

}  // namespace dshc::runtime::broker
