// Makes sure that the kernel's second attempt at a system call succeeds.
//
// If the host replaces a file between the kernel's lookup and its use, the view answers ESTALE. The kernel
// then looks the name up and tries again, but only once, and a host that saves often would win that race too.
// So the second lookup holds on to the file that it has found, for that thread alone.
#pragma once

#include <map>

#include "runtime/linux/live/fuse.hpp"
#include "runtime/platform/posix/descriptor.hpp"

namespace dshc::runtime::live {

class Retries {
 public:
  struct Held {
    fuse_ino_t node = 0;
    /// Opened with O_PATH.
    Descriptor file{};
    /// The name under which it was found.
    std::string path{};
  };

  /// The other methods are about the thread of the latest request.
  void start_request(pid_t thread) { thread_ = thread; }

  /// Notes that the request has been answered with ESTALE, so that the kernel will try again.
  void expect() {
    // Bound the table, since a thread may be killed before it tries again.
    constexpr std::size_t kMostThreads = 256;
    if (held_.size() == kMostThreads) held_.erase(held_.begin());
    held_[thread_] = {};
  }
  [[nodiscard]] bool is_expected() const { return held_.contains(thread_); }
  void hold(Held file) { held_[thread_] = std::move(file); }
  /// Null unless the thread holds the file of `node`.
  [[nodiscard]] const Held* held(fuse_ino_t node) const {
    const auto found = held_.find(thread_);
    return found != held_.end() && found->second.node == node ? &found->second : nullptr;
  }
  /// The system call has come to its end.
  void finish() { held_.erase(thread_); }

 private:
  pid_t thread_ = 0;
  std::map<pid_t, Held> held_;
};

}  // namespace dshc::runtime::live
