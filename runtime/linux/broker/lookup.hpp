// Finds what a caller's path leads to. The result is an open descriptor and the real path of that, so the
// broker decides about the very file or directory on which it then acts, whatever links the path went
// through.
#pragma once

#include <sys/stat.h>

#include "runtime/linux/broker/caller.hpp"
#include "runtime/platform/linux/open_file.hpp"

namespace dshc::runtime::broker {

/// The kernel's limit on the symbolic links that are followed for one path.
inline constexpr int kMostLinks = 40;

/// A path as a system call takes it.
struct PathArgument {
  /// The caller's descriptor of the directory at which a relative `text` starts, or AT_FDCWD.
  int directory;
  std::string text;
  /// The RESOLVE_ flags of openat2.
  std::uint64_t resolve = 0;
};

/// A name in a directory. It need not exist, and is not followed if it is a link.
struct Entry {
  Descriptor parent;
  /// With any slashes that the caller put after it.
  std::string name;
  std::string path;
};

/// An existing file of any kind.
struct File {
  /// Opened with O_PATH.
  Descriptor descriptor;
  struct stat status;
  /// Does not start with a slash if the file is in no directory, as a pipe is. See possible_paths().
  std::string path;

  /// Whether any name leads to the file.
  [[nodiscard]] bool has_name() const;
};

// If there is no result, errno says why.

/// Gives nothing for a path that ends in `.` or `..`, or is the root.
std::optional<Entry> find_entry(const Caller& caller, const PathArgument& path);
/// `flags` may have AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH.
std::optional<File> find_file(const Caller& caller, const PathArgument& path, int flags);

/// The same for a path at `address` in the caller's memory. For a file, null stands for `directory` itself.
std::optional<Entry> find_entry(const Caller& caller, int directory, std::uint64_t address);
std::optional<File> find_file(const Caller& caller, int directory, std::uint64_t address, int flags);

}  // namespace dshc::runtime::broker
