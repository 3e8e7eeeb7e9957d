// Sends cache invalidations ("notices") from the live view's server to the kernel.
//
// An invalidation can block on a kernel lock whose holder is itself waiting for a reply from the server. To
// avoid that deadlock, the server's thread only queues notices, and passes them through a pipe to a second
// thread that sends them.
#pragma once

#include <array>
#include <climits>
#include <deque>
#include <string>

#include "runtime/linux/live/fuse.hpp"
#include "runtime/platform/posix/descriptor.hpp"

namespace dshc::runtime::live {

class Notices {
 public:
  Notices();

  /// Queues an invalidation of the entry `name` in the directory `node`. If `name` is empty, the node's own
  /// attributes and contents are invalidated instead.
  void post(fuse_session* session, fuse_ino_t node, std::string_view name = "");
  /// Writes as many queued notices to the pipe as fit without blocking. If some remain, returns the
  /// descriptor to poll for writing before the next call; otherwise returns -1.
  int hand_on();
  /// The second thread's loop, which reads notices from the pipe and sends them to the kernel. It returns
  /// only if reading the pipe fails.
  void deliver_for_ever() const;

 private:
  struct Notice {
    fuse_session* session;
    fuse_ino_t node;
    std::size_t length;
    std::array<char, NAME_MAX + 1> name;
  };

  std::deque<Notice> backlog_;
  Descriptor reader_;
  Descriptor writer_;
};

}  // namespace dshc::runtime::live
