// Gives the broker its caller's umask, for the calls that make a file.
#pragma once

#include "runtime/linux/broker/caller.hpp"

namespace dshc::runtime::broker {

/// The umask is read from /proc for each call. Tracking it by intercepting umask() would let a signal make
/// that call fail with EINTR, which no program expects.
class Umask {
 public:
  /// Throws SystemError.
  void adopt(const Caller& caller);

 private:
  /// The latest caller, and its `status` in /proc. That is kept open, since opening it takes as long as
  /// reading it.
  pid_t thread_ = 0;
  Descriptor status_;
};

}  // namespace dshc::runtime::broker
