#include "runtime/linux/live/locks.hpp"

#include <sys/file.h>

#include "runtime/linux/live/nodes.hpp"
#include "runtime/platform/linux/open_file.hpp"

namespace dshc::runtime::live {

int Locks::file_for(fuse_ino_t node, const fuse_file_info& file, bool writes) {
  Holder& holder = holders_[{node, file.lock_owner}];
  if (!holder.file) {
    holder.handle = static_cast<int>(file.fh);
    holder.writable = is_open_for_writing(holder.handle);
    holder.file = Descriptor(checked(
        open(proc_fd_path(holder.handle).c_str(), (holder.writable ? O_RDWR : O_RDONLY) | O_CLOEXEC)));
  }
  // A write lock needs a writable descriptor, but replacing this one would release the locks that it holds.
  if (writes && !holder.writable) throw SystemError{ENOLCK};
  return holder.file.get();
}

void Locks::attempt(fuse_req_t request, bool waits, std::function<int()> call) {
  const int error = call() == 0 ? 0 : errno;
  if (error == EAGAIN && waits && fuse_req_interrupted(request) == 0) {
    waiting_.emplace_back(request, std::move(call));
  } else {
    fuse_reply_err(request, error == EAGAIN && waits ? EINTR : error);
  }
}

void Locks::lock_file(fuse_req_t request, int handle, int operation) {
  attempt(request, (operation & LOCK_NB) == 0, [=] { return flock(handle, operation | LOCK_NB); });
}

void Locks::lock_range(fuse_req_t request, fuse_ino_t node, const fuse_file_info& file, struct flock range,
                       bool waits) {
  range.l_pid = 0;
  file_for(node, file, range.l_type == F_WRLCK);
  attempt(request, waits, [this, range, key = std::pair(node, file.lock_owner)] {
    const auto holder = holders_.find(key);
    return fcntl(holder == holders_.end() ? -1 : holder->second.file.get(), F_OFD_SETLK, &range);
  });
}

void Locks::test_range(fuse_req_t request, fuse_ino_t node, const fuse_file_info& file, struct flock range) {
  range.l_pid = 0;
  checked(fcntl(file_for(node, file, false), F_OFD_GETLK, &range));
  range.l_pid = 0;
  fuse_reply_lock(request, &range);
}

void Locks::drop_owner(fuse_ino_t node, std::uint64_t owner) { holders_.erase({node, owner}); }

void Locks::drop_handle(fuse_ino_t node, int handle) {
  for (auto each = holders_.lower_bound({node, 0}); each != holders_.end() && each->first.first == node;)
    each = each->second.handle == handle ? holders_.erase(each) : std::next(each);
}

bool Locks::retry() {
  for (auto& [request, call] : std::exchange(waiting_, {})) attempt(request, true, std::move(call));
  return !waiting_.empty();
}

}  // namespace dshc::runtime::live
