// A cached, read-only view of a host's files, or of a directory there that stands for a whole file system.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "compiler/host/host.hpp"
#include "compiler/host/progress.hpp"

namespace dshc {

using Listing = std::shared_ptr<const std::vector<DirectoryEntry>>;

/// Whether `path` is in /dev, /proc or /sys.
bool belongs_to_kernel(std::string_view path);

/// Paths are canonical and as seen from inside the root. Except in resolve(), only their last component
/// may be a link. The directories of processes in /proc are left out: the sandbox's will be others.
class FileSystem {
 public:
  /// Long walks are reported to `observer`, which may be null. Throws Failure unless `root` is a directory.
  explicit FileSystem(const Host& host, ProgressObserver* observer = nullptr, const std::string& root = "/");

  /// The same files with an empty cache, for seeing what has changed since they were first looked at.
  [[nodiscard]] FileSystem fresh() const {
    return FileSystem(*host_, observer_, root_.empty() ? "/" : root_);
  }

  [[nodiscard]] const Host& host() const { return *host_; }
  [[nodiscard]] ProgressObserver* observer() const { return observer_; }

  /// The real path of the root on this machine; "" for `/`.
  [[nodiscard]] const std::string& root() const { return root_; }
  /// Each path is looked at once, so that all answers agree, until forget().
  [[nodiscard]] const FileStatus& status(const std::string& path) const;
  /// In no particular order; null if the directory cannot be read to its end.
  [[nodiscard]] Listing list(const std::string& path) const;
  /// The same, afresh, with only the entries that are `wanted`. Any thread may call this, and nothing else.

  [[nodiscard]] Listing read(const std::string& path, const EntryFilter& wanted = {}) const;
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
  const Host* host_;
  ProgressObserver* observer_;
  std::string root_;
  mutable std::unordered_map<std::string, FileStatus> statuses_;
  mutable std::unordered_map<std::string, Listing> listings_;
};

}  // namespace dshc
