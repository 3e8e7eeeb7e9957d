// Moving bytes from one socket to another without copying them into this process. splice() can do that only
// by way of a pipe.
#pragma once

#include <vector>

#include "runtime/platform/posix/descriptor.hpp"

namespace dshc::runtime {

/// Its methods throw SystemError, and never block if the socket does not.
class SplicePipe {
 public:
  SplicePipe();

  /// Moves what has arrived on `socket` into the empty pipe. Returns false at the end of the stream.
  bool fill_from(int socket);
  /// Moves some of the pipe's bytes to `socket`. Returns false if the socket can take none yet.
  bool drain_to(int socket);

  [[nodiscard]] bool empty() const { return held_ == 0; }

 private:
  Descriptor reader_;
  Descriptor writer_;
  std::size_t held_ = 0;
};

/// Empty pipes, kept for reuse. A connection holds a pipe only while bytes are in it, so an idle connection
/// costs no buffer.
class PipePool {
 public:
  SplicePipe take();
  void give_back(SplicePipe pipe);

 private:
  std::vector<SplicePipe> spare_;
};

}  // namespace dshc::runtime
