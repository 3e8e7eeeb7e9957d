// Receiving signals through a descriptor, so that a process can wait for them and for input at once.
#pragma once

#include <array>
#include <csignal>

#include "runtime/platform/posix/descriptor.hpp"

namespace dshc::runtime {

/// For as long as it lives, this blocks every signal that can be blocked, and lets the process read them from
/// a signalfd instead.
class Signals {
 public:
  Signals();
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals();

  [[nodiscard]] const sigset_t& original_mask() const { return original_; }
  /// Takes the next pending signal and returns its number, or returns 0 if there is none.
  [[nodiscard]] int take() const;
  /// Takes and ignores every pending signal.
  void discard() const;
  /// Waits until a signal is pending or one of two descriptors can be read, and says for each descriptor
  /// whether it can. A negative descriptor is ignored.
  [[nodiscard]] std::array<bool, 2> wait(int channel, int other) const;

 private:
  sigset_t original_{};
  Descriptor descriptor_;
};

}  // namespace dshc::runtime
