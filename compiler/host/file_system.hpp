// A read-only view of a real file system, or of a directory that stands for one.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace dshc {

enum class FileKind : std::uint8_t {
  kMissing,
  /// Its directory may not be searched, so nothing is known.
  kUnknown,
  kFile,
  kDirectory,
  kLink,
  kSocket,
  kDevice,
};

struct FileStatus {
  FileKind kind = FileKind::kMissing;
  unsigned mode = 0;
  std::uint64_t links = 0;
  std::pair<std::uint64_t, std::uint64_t> inode{};
};

struct DirectoryEntry {
  std::string name;
  FileKind kind;
};
using Listing = std::shared_ptr<const std::vector<DirectoryEntry>>;

/// Whether `path` is in /dev, /proc or /sys.
bool belongs_to_kernel(std::string_view path);

/// Paths are canonical and as seen from inside the root. Except in resolve(), only their last component
/// may be a link. The directories of processes in /proc are left out: the sandbox's will be others.
class FileSystem {
 public:
  /// Throws Failure unless `root` is a directory.
  explicit FileSystem(const std::string& root = "/");

  /// The real path of the root on this machine; "" for `/`.
  [[nodiscard]] const std::string& root() const { return root_; }
  /// Each path is looked at once, so that all answers agree, until forget().
  [[nodiscard]] const FileStatus& status(const std::string& path) const;
  /// In no particular order; null if the directory cannot be read to its end.
  [[nodiscard]] Listing list(const std::string& path) const;
  /// The same, afresh, with only the entries that are `wanted`. Any thread may call this, and nothing else.
  using Filter = std::function<bool(std::string_view name, FileKind kind)>;
  [[nodiscard]] Listing read(const std::string& path, const Filter& wanted = {}) const;
  /// A whole listing, for list() to return from now on.
  void remember(const std::string& path, Listing listing) const {
    listings_.emplace(path, std::move(listing));
  }
  [[nodiscard]] Listing remembered(const std::string& path) const;
  [[nodiscard]] std::string link_text(const std::string& path) const;
  /// The first line of a small regular file, or "".
  [[nodiscard]] std::string first_line(const std::string& path) const;
  void forget() const;

  struct Resolved {
    /// The longest existing part made real, then the rest as spelled.
    std::string path;
    /// The real paths of the links that were followed.
    std::vector<std::string> links;
    /// The whole path as it stood at each of them, unless `..` was still to come.
    std::vector<std::string> spellings;
  };
  /// `path` is absolute and may hold `..`. Nothing for a loop of links.
  [[nodiscard]] std::optional<Resolved> resolve(const std::string& path) const;

 private:
  std::string root_;
  mutable std::unordered_map<std::string, FileStatus> statuses_;
  mutable std::unordered_map<std::string, Listing> listings_;
};

}  // namespace dshc
