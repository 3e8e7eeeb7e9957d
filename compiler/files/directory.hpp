#pragma once

#include <dirent.h>

#include <memory>
#include <string>

#include "compiler/files/descriptor.hpp"

namespace dshc {

/// A system call's errno.
struct SystemError {
  int number;
};

/// Throws errno if `result` is negative.
template <typename Number>
Number checked(Number result) {
  if (result < 0) throw SystemError{errno};
  return result;
}

/// Reads a directory's entries. A failure throws SystemError, and never passes for the end.
class Directory {
 public:
  explicit Directory(const std::string& path);
  /// `offset` is the `d_off` of the last entry that was taken, or 0.
  explicit Directory(Descriptor opened, off_t offset = 0);
  Directory(const Directory&) = delete;
  Directory& operator=(const Directory&) = delete;
  ~Directory();

  [[nodiscard]] int descriptor() const;

  /// Null at the end.
  const dirent* next();

  /// The same, passing over `.` and `..`.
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
