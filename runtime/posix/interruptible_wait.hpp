// Waiting for a person's answer in a way that signals can end.
#pragma once

#include <array>
#include <chrono>
#include <csignal>

namespace dshc::runtime {

/// For as long as it lives, Ctrl-C and its like end a wait rather than dshc, so that the audit log records
/// the refusal.
class InterruptibleWait {
 public:
  InterruptibleWait();
  InterruptibleWait(const InterruptibleWait&) = delete;
  InterruptibleWait& operator=(const InterruptibleWait&) = delete;
  ~InterruptibleWait();

  /// Positive once `descriptor` can be read, 0 at the deadline, and negative after a signal.
  [[nodiscard]] int for_input(int descriptor, std::chrono::steady_clock::time_point deadline) const;
  /// Whether one of the signals is pending. This is for a caller that waits by other means while an
  /// InterruptibleWait lives.
  [[nodiscard]] static bool has_been_interrupted();

 private:
  static constexpr std::array kSignals{SIGINT, SIGQUIT, SIGTSTP, SIGHUP, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

  sigset_t original_mask_{};
  std::array<struct sigaction, kSignals.size()> original_actions_{};
};

}  // namespace dshc::runtime
