// The machine that dshc works on: its files, and the directory and variables that dshc was started with.
//
// The compiler and the driver see a machine only through this interface. runtime/platform/ implements it for
// the real system, and the tests implement it in memory.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "compiler/host/input.hpp"
#include "compiler/policy/system.hpp"
#include "grammar/support/error.hpp"

namespace dshc {

/// Variables' values by name.
using Environment = std::map<std::string, std::string>;

struct ProcessContext {
  /// The current directory; empty if it has been removed.
  std::string directory;
  Environment environment;
};

enum class FileKind : std::uint8_t {
  kMissing,
  /// The directory that would hold the file may not be searched, so nothing is known.
  kUnknown,
  /// A regular file or a named pipe.
  kFile,
  kDirectory,
  kLink,
  kSocket,
  kDevice,
};

struct FileStatus {
  FileKind kind = FileKind::kMissing;
  /// The permission bits.
  unsigned mode = 0;
  /// The number of hard links.
  std::uint64_t links = 0;
  /// The device and the inode number, which together identify the file.
  std::pair<std::uint64_t, std::uint64_t> inode{};
  /// Tells a regular file from a named pipe.
  bool is_regular = false;

  /// False also where nothing is known.
  [[nodiscard]] bool exists() const { return kind != FileKind::kMissing && kind != FileKind::kUnknown; }
};

struct DirectoryEntry {
  std::string name;
  FileKind kind;
};

/// Says whether to keep an entry of a directory.
using EntryFilter = std::function<bool(std::string_view name, FileKind kind)>;

/// What to do with a symbolic link that is the last component of a path.
enum class LastLink { kKeep, kFollow };

enum class Permission { kRead, kWrite, kExecute };

enum class ReadRule {
  /// For a file that another file names. A pipe or a device is refused, since reading one could block for
  /// ever.
  kRegularFile,
  /// For a file that the user names: also a pipe, a device, or "-" for standard input.
  kAnyStream,
};

/// A file's new contents, which take the place of the old ones only on commit(). Staging several files
/// before committing any means that a failure to write one leaves them all as they were.
class StagedFile {
 public:
  virtual ~StagedFile() = default;
  /// Throws Failure.
  virtual void commit() = 0;
};

/// A part of a file system, and where it is mounted.
struct Mount {
  /// Equal for the mounts of one file system.
  std::string device;
  /// The path of the mounted part, from the root of its file system.
  std::string source;
  std::string place;
};

/// How a program ended, and what it wrote.
struct ProgramResult {
  int status = 1;
  std::string output;
  std::string errors;
};

/// Paths are spelled as path_text.hpp says, and a relative one starts at process().directory. Nothing is
/// cached.
class Host {
 public:
  virtual ~Host() = default;

  [[nodiscard]] virtual Os os() const = 0;
  [[nodiscard]] virtual const ProcessContext& process() const = 0;

  [[nodiscard]] virtual FileStatus status(const std::string& path, LastLink last) const = 0;
  /// Whether the user who runs dshc has the permission. Follows links.
  [[nodiscard]] virtual bool permits(const std::string& path, Permission permission) const = 0;
  /// The absolute path of an existing file, with every link resolved. Throws SystemError.
  [[nodiscard]] virtual std::string real_path(const std::string& path) const = 0;
  /// Where a symbolic link points, as it is written. Throws SystemError.
  [[nodiscard]] virtual std::string link_text(const std::string& path) const = 0;
  /// A directory's entries in no particular order: those that are `wanted`, or all if that is empty. Throws
  /// SystemError unless the directory was read to its end. Several threads may call this at once.
  [[nodiscard]] virtual std::vector<DirectoryEntry> list(const std::string& path,
                                                         const EntryFilter& wanted) const = 0;
  /// Empty on a system that has no bind mounts.
  [[nodiscard]] virtual std::vector<Mount> mounts() const { return {}; }

  /// Throws Failure.
  [[nodiscard]] virtual Input read(const std::string& path, ReadRule rule) const = 0;
  /// The first `most` bytes of a file, or "" if it is a link or cannot be read. Never waits for a pipe.
  [[nodiscard]] virtual std::string peek(const std::string& path, std::size_t most) const = 0;

  /// Prepares to replace a file, or for "-" to write to standard output. A link stays a link, and its target
  /// is replaced. Throws Failure.
  [[nodiscard]] virtual std::unique_ptr<StagedFile> stage(const std::string& path, std::string bytes) = 0;
  /// Makes a new file with the permission bits `mode`, less the user's mask. Throws SystemError, and then
  /// has changed nothing, if the name is taken or the file cannot be written.
  virtual void create(const std::string& path, std::string_view bytes, unsigned mode) = 0;
  /// Makes one directory, in a parent that exists. Throws SystemError.
  virtual void make_directory(const std::string& path) = 0;
  /// Removes a file or an empty directory, if it can.
  virtual void remove(const std::string& path) = 0;
  /// Keeps Ctrl-C and other requests to end from taking effect while the result, or a staged file, lives.
  [[nodiscard]] virtual std::shared_ptr<void> defer_interrupts() = 0;

  /// Runs the program at the path `command[0]` to its end, with no input, in `directory` or if that is empty
  /// in the current one. Throws Failure if it cannot start.
  [[nodiscard]] virtual ProgramResult run_program(const std::vector<std::string>& command,
                                                  const std::string& directory) const = 0;
};

}  // namespace dshc
