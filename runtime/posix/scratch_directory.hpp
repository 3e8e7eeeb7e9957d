#pragma once

#include <sys/types.h>

#include "runtime/launch/runtime.hpp"
#include "runtime/platform/posix/descriptor.hpp"

namespace dshc::runtime {

/// A temporary directory that a separate process removes, so that it is removed even if dshc is killed.
class ScratchDirectory final : public TemporaryDirectory {
 public:
  /// Makes the directory in `parent`, or in /tmp if `parent` cannot be used. Throws Failure.
  explicit ScratchDirectory(const std::string& parent);

  [[nodiscard]] const std::string& path() const override { return path_; }

 private:
  /// The process that removes the directory. It is started before the directory is made, so that a failure
  /// to start it leaves nothing behind.
  struct Remover {
    Remover();
    Remover(const Remover&) = delete;
    Remover& operator=(const Remover&) = delete;
    /// Closes the pipe, and waits until the directory is gone.
    ~Remover();

    /// The process reads the directory's path from this pipe, and starts removing when the pipe closes.
    Descriptor pipe;
    pid_t process = 0;
  };

  Remover remover_;
  std::string path_;
};

/// Where to make a ScratchDirectory for files of dshc's own: beside the command's TMPDIR, and never in it.
std::string place_for_own_files(const LaunchOptions& options);

}  // namespace dshc::runtime
