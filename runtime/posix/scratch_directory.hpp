// Private temporary directories, for the command's TMPDIR and for dshc's own files.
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
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  /// Waits until the directory is gone, and removes it if the other process has been killed.
  ~ScratchDirectory() override;

  [[nodiscard]] const std::string& path() const override { return path_; }

 private:
  /// Starts the remover and then makes `path_`, so that the directory is never without one. Returns false,
  /// with errno set, if it cannot be made.
  bool make();

  /// The process that removes the directory when `pipe_` closes.
  pid_t remover_ = 0;
  Descriptor pipe_;
  std::string path_;
};

/// Where to make a ScratchDirectory for files of dshc's own: beside the command's TMPDIR, and never in it.
std::string place_for_own_files(const LaunchOptions& options);

}  // namespace dshc::runtime
