// File locking for the live view. Locks that the command takes through FUSE are taken on the host's files, so
// that programs outside the sandbox see them too.
#pragma once

#include <functional>
#include <list>
#include <map>

#include "runtime/linux/live/fuse.hpp"
#include "runtime/platform/posix/descriptor.hpp"

namespace dshc::runtime::live {

/// The locks on one served tree. A method that is given a request replies to it or throws SystemError. No
/// method blocks: a request that has to wait for a lock is queued, and answered by a later retry().
class Locks {
 public:
  /// Handles flock(2) on the host descriptor `handle`.
  void lock_file(fuse_req_t request, int handle, int operation);
  /// Handles F_SETLK, or F_SETLKW if `waits` is set.
  void lock_range(fuse_req_t request, fuse_ino_t node, const fuse_file_info& file, struct flock range,
                  bool waits);
  /// Handles F_GETLK.
  void test_range(fuse_req_t request, fuse_ino_t node, const fuse_file_info& file, struct flock range);
  /// Releases the byte-range locks that `owner` holds on the file. POSIX requires this whenever the owner
  /// closes any descriptor of the file.
  void drop_owner(fuse_ino_t node, std::uint64_t owner);
  /// Releases the byte-range locks that were taken through `handle`, when that is closed. This covers locks
  /// that belong to an open file description rather than to a process.
  void drop_handle(fuse_ino_t node, int handle);

  /// Tries the queued requests again, and returns whether any of them is still waiting.
  bool retry();

 private:
  /// The host file on which one lock owner's byte-range locks are held.
  struct Holder {
    /// Each owner gets its own open file description and uses OFD locks on it. Ordinary POSIX locks would all
    /// belong to the server's process, and so would never conflict with one another.
    Descriptor file;
    /// The descriptor from which `file` was reopened.
    int handle = -1;
    bool writable = false;
  };
  /// The descriptor that holds the locks of the request's owner, opened on first use. Throws ENOLCK if a
  /// write lock is wanted (`writes`) and the descriptor is read-only.
  int file_for(fuse_ino_t node, const fuse_file_info& file, bool writes);
  /// Runs the non-blocking lock operation `call` and replies with its result. If the lock is busy and the
  /// request `waits`, it is queued instead, unless it has been interrupted.
  void attempt(fuse_req_t request, bool waits, std::function<int()> call);

  /// Keyed by node and lock owner.
  std::map<std::pair<fuse_ino_t, std::uint64_t>, Holder> holders_;
  std::list<std::pair<fuse_req_t, std::function<int()>>> waiting_;
};

}  // namespace dshc::runtime::live
