// What the broker learns from /proc about the sandbox's threads, and about its own descriptors.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "runtime/platform/posix/descriptor.hpp"

namespace dshc::runtime::broker {

class Proc {
 public:
  /// `root` is the top of a /proc that has the broker's own PID namespace. Throws Failure.
  explicit Proc(Descriptor root);

  [[nodiscard]] int root() const { return root_.get(); }
  /// The directory /proc/self/fd, in which link_to(file) leads to the open `file` whatever its name is by
  /// now.
  [[nodiscard]] int own_files() const { return own_files_.get(); }
  static std::string link_to(const Descriptor& file) { return std::to_string(file.get()); }

  /// Opens the same file again with other `flags`, as open_file() does.
  [[nodiscard]] Descriptor reopen(const Descriptor& file, int flags) const;

  /// The real path of an open file, or a text such as `pipe:[7]`. Nothing if it is too long; errno then says
  /// so.
  [[nodiscard]] std::optional<std::string> path_of(const Descriptor& file) const;
  /// A thread's `status`: as an open file, which is empty on failure, and as read_status() gives it.
  [[nodiscard]] Descriptor open_status(pid_t thread) const;
  [[nodiscard]] std::string status_of(pid_t thread) const;

 private:
  Descriptor root_;
  Descriptor own_files_;
};

/// The present text of an open `status`, or "".
std::string read_status(const Descriptor& status);

/// The number after `name:` in the text of a `status`. Throws SystemError if there is none.
std::uint64_t status_field(const std::string& status, std::string_view name, int base);

}  // namespace dshc::runtime::broker
