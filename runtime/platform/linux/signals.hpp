#pragma once

#include <array>
#include <csignal>

#include "compiler/files/descriptor.hpp"

namespace dshc::runtime {

/// Blocks every signal that can be passed on, and delivers them through a descriptor instead.
class Signals {
 public:
  Signals();
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals();

  [[nodiscard]] const sigset_t& original_mask() const { return original_; }
  /// The next pending one, or 0.
  [[nodiscard]] int take() const;
  /// Waits for a signal or for either descriptor, and says which of those can be read. A negative one is
  /// ignored.
  [[nodiscard]] std::array<bool, 2> wait(int channel, int other) const;

 private:
  sigset_t original_{};
  Descriptor descriptor_;
};

}  // namespace dshc::runtime
