// What a command has tried to do beyond a policy, as the broker saw it, and the log in which that is kept.
#pragma once

#include <cstdint>

#include "compiler/host/host.hpp"
#include "compiler/policy/policy.hpp"

namespace dshc::runtime {

/// What a command has tried to do with a path.
enum class Use : std::uint8_t {
  kRead,
  kRun,
  /// Changing a file's contents or metadata.
  kChange,
  /// Making anything but a directory.
  kCreate,
  kMakeDirectory,
  /// Removing a name, renaming it, or renaming another to it.
  kRemove,
  /// Connecting to a Unix socket, and binding one.
  kConnect,
  kBind,
  /// Binding a TCP port, whose number takes the place of the path.
  kListen,
};

Axis axis_of(Use use);

struct Attempt {
  std::string_view path;
  Use use;
  /// Whether the file was visible in the sandbox. For a name that is being made, whether its directory was.
  bool was_in_reach = false;
  /// Whether `path` is as the command wrote it, with links or `..`. Otherwise its links are resolved, as far
  /// as the path exists in the sandbox.
  bool is_as_written = false;

  /// Whether the file, or for a new name its directory, exists on `host`. If not, the attempt would have
  /// failed under any policy.
  [[nodiscard]] bool has_its_files_on(const Host& host) const;
};

/// An entry is a letter, a path and a NUL byte. Entries that start otherwise are skipped, so another log can
/// share the file.
class AttemptLog {
 public:
  static std::string entry_for(const Attempt& attempt);
  /// The entry which says that the log is full, and that later attempts were not recorded.
  static std::string overflow_entry();

  explicit AttemptLog(std::string bytes = "") : bytes_(std::move(bytes)) {}

  void add(const Attempt& attempt) { bytes_ += entry_for(attempt); }
  /// The paths are views into this object.
  void for_each(const std::function<void(const Attempt&)>& visit) const;
  [[nodiscard]] bool has_overflowed() const;

 private:
  std::string bytes_;
};

}  // namespace dshc::runtime
