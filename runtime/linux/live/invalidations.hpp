// Sends cache invalidations from the live view's server to the kernel.
//
// An invalidation can block on a kernel lock whose holder is itself waiting for a reply from the server. To
// avoid that deadlock, the server's thread only queues them, and passes them through a pipe to a second
// thread that sends them.
#pragma once

#include <array>
#include <climits>
#include <deque>
#include <string>

#include "runtime/linux/live/fuse.hpp"
#include "runtime/platform/posix/descriptor.hpp"

namespace dshc::runtime::live {

class InvalidationQueue {
 public:
  InvalidationQueue();

  /// Queues an invalidation of the entry `name` in the directory `node`. If `name` is empty, the node's own
  /// attributes and contents are invalidated instead.
  void post(fuse_session* session, fuse_ino_t node, std::string_view name = "");
  /// Writes as many queued invalidations to the pipe as fit without blocking. If some remain, returns the
  /// descriptor to poll for writing before the next call; otherwise returns -1.
  int flush();
  /// The second thread's loop, which reads invalidations from the pipe and sends them to the kernel. It
  /// returns only if reading the pipe fails.
  void run_sender() const;

 private:
  struct Invalidation {
    fuse_session* session;
    fuse_ino_t node;
    std::size_t length;
    std::array<char, NAME_MAX + 1> name;
  };

  std::deque<Invalidation> backlog_;
  Descriptor reader_;
  Descriptor writer_;
};

}  // namespace dshc::runtime::live
