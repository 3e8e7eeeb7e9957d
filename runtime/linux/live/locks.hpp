// File locks, taken on the host's files so that they hold against the host's programs too.
#pragma once

#include <functional>
#include <list>
#include <map>

#include "runtime/linux/live/fuse.hpp"
#include "runtime/platform/posix/descriptor.hpp"

namespace dshc::runtime::live {

/// Methods reply to their request, or throw SystemError. None blocks.
class Locks {
 public:
  void take_whole(fuse_req_t request, int handle, int operation);
  void take_range(fuse_req_t request, fuse_ino_t node, const fuse_file_info& file, struct flock range,
                  bool waits);
  void test_range(fuse_req_t request, fuse_ino_t node, const fuse_file_info& file, struct flock range);
  /// Closing any descriptor of a file drops its owner's ranges. Does not reply.
  void drop_owner(fuse_ino_t node, std::uint64_t owner);
  /// For ranges that belong to an open file rather than to a process. Does not reply.
  void drop_handle(fuse_ino_t node, int handle);

  /// Tries the waiting requests again, and says whether any still waits.
  bool retry();

 private:
  struct Holder {
    /// The server is one process, so each owner gets an open file of its own.
    Descriptor file;
    int handle = -1;
    bool writable = false;
  };
  int file_for(fuse_ino_t node, const fuse_file_info& file, bool writes);
  void attempt(fuse_req_t request, bool waits, std::function<int()> call);

  std::map<std::pair<fuse_ino_t, std::uint64_t>, Holder> holders_;
  std::list<std::pair<fuse_req_t, std::function<int()>>> waiting_;
};

}  // namespace dshc::runtime::live
