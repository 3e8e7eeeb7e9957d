#pragma once

#include <sys/types.h>

#include <string>

#include "compiler/files/descriptor.hpp"

namespace dshc::runtime {

/// A private directory that is removed afterwards. A process of its own does that, so that it happens even
/// if dshc is killed.
class ScratchDirectory {
 public:
  /// Starts that process, which is cheap while dshc is still small. Throws Failure.
  ScratchDirectory();
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory() { remove(); }

  /// Makes it in `parent`, or in /tmp if that cannot be used, and returns path(). Throws Failure.
  const std::string& make(const std::string& parent);
  /// Real and absolute; "" until it is made.
  [[nodiscard]] const std::string& path() const { return path_; }

  /// The first starts the removal, and the second waits for it too.
  void release() { lifeline_ = Descriptor(); }
  void remove();

 private:
  std::string path_;
  /// The remover is sent the path through this, and starts work when it closes.
  Descriptor lifeline_;
  pid_t remover_ = 0;
};

}  // namespace dshc::runtime
