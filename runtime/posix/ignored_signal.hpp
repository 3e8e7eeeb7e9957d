// Ignoring a signal, such as SIGPIPE, for the length of one write.
#pragma once

#include <csignal>

namespace dshc::runtime {

/// While this lives, a write that would raise the signal only fails. The signal would otherwise kill dshc, or
/// be forwarded to its command.
class IgnoredSignal {
 public:
  explicit IgnoredSignal(int number) : number_(number), original_(std::signal(number, SIG_IGN)) {}
  IgnoredSignal(const IgnoredSignal&) = delete;
  IgnoredSignal& operator=(const IgnoredSignal&) = delete;
  ~IgnoredSignal() {
    // A blocked signal becomes pending even though it is ignored. Setting SIG_IGN again discards it.
    static_cast<void>(std::signal(number_, SIG_IGN));
    static_cast<void>(std::signal(number_, original_));
  }

 private:
  int number_;
  void (*original_)(int);
};

}  // namespace dshc::runtime
