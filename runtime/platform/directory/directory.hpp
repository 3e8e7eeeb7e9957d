// Reading a directory on a POSIX system. CMake chooses one of the two implementations beside this file.
#pragma once

#include <dirent.h>

#include <memory>
#include <string>

#include "runtime/platform/posix/descriptor.hpp"

namespace dshc {

/// A stream of a directory's entries. Every failure throws SystemError, so that a directory which could be
/// read only in part is never taken for a complete one.
class Directory {
 public:
  /// Takes an open directory, or the result of a failed open(), whose errno it throws. `offset` is the
  /// `d_off` of the entry after which to go on, or 0 for the start.
  explicit Directory(Descriptor opened, off_t offset = 0);
  Directory(const Directory&) = delete;
  Directory& operator=(const Directory&) = delete;
  ~Directory();

  [[nodiscard]] int descriptor() const;
  /// The next entry, which is valid until the following call; null at the end.
  const dirent* next();
  /// Like next(), but passes over `.` and `..`.
  const dirent* next_child() {
    const dirent* entry = next();
    while (entry != nullptr && entry->d_name[0] == '.' && (name_of(*entry) == "." || name_of(*entry) == ".."))
      entry = next();
    return entry;
  }

  static std::string_view name_of(const dirent& entry) { return static_cast<const char*>(entry.d_name); }

 private:
  struct Stream;
  std::unique_ptr<Stream> stream_;
};

}  // namespace dshc
