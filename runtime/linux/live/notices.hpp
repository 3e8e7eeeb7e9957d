// Tells the kernel what to forget. That can wait for a lock whose holder is waiting for the server, so a
// second thread does it.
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

  /// Forget an entry of the directory `node`, or with no name the node's own attributes and contents.
  void post(fuse_session* session, fuse_ino_t node, std::string_view name = "");
  /// Hands on what fits without waiting. Returns a descriptor to poll for writing if more is left, else -1.
  int hand_on();
  /// For the second thread.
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
