// Gives the broker its caller's umask, for the calls that make a file.
#pragma once

#include "runtime/linux/broker/caller.hpp"

namespace dshc::runtime::broker {

/// Reading a umask from /proc costs as much as making the file, so the latest caller's is kept.
class Umask {
 public:
  /// Throws SystemError.
  void adopt(const Caller& caller);
  /// To be called when some thread changes its umask, or becomes a new program.
  void forget() { owner_ = 0; }

 private:
  /// The thread whose umask the broker has, or 0.
  pid_t owner_ = 0;
};

}  // namespace dshc::runtime::broker
