// A cached, read-only view of a host's files. The view may be rooted at a directory of the host that holds a
// whole file system, such as an unpacked container image.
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

/// The entries of a directory, shared with the cache. Null stands for a directory that could not be read.
using Listing = std::shared_ptr<const std::vector<DirectoryEntry>>;

/// Whether `path` is in /dev, /proc or /sys.
bool belongs_to_kernel(std::string_view path);
/// The same, except in /dev/shm, which holds ordinary files.
bool is_kernel_interface(std::string_view path);

/// Every path given to this class is canonical and is written as seen from inside the root. Only its last
/// component may be a symbolic link, except in resolve().
///
/// The per-process directories in /proc are treated as missing, because the sandbox will contain other
/// processes than those that are running now.
class FileSystem {
 public:
  /// Long walks are reported to `observer`, which may be null. Throws Failure unless `root` is a directory.
  explicit FileSystem(const Host& host, ProgressObserver* observer = nullptr, const std::string& root = "/");

  /// The same files with an empty cache, for seeing what has changed since they were first looked at.
  [[nodiscard]] FileSystem fresh() const { return FileSystem(*host_, observer_, root_ + "/"); }

  [[nodiscard]] const Host& host() const { return *host_; }
  [[nodiscard]] ProgressObserver* observer() const { return observer_; }

  /// The real path of the root on this machine; "" for `/`.
  [[nodiscard]] const std::string& root() const { return root_; }
  /// Whether paths start with a drive, as in "/C:/Users". They do on Windows, unless there is a root.
  [[nodiscard]] bool has_drives() const { return host_->os() == Os::kWindows && root_.empty(); }
  /// A canonical path as a user inside the root would write it: "C:/Users" for "/C:/Users".
  [[nodiscard]] std::string spelled(const std::string& path) const;
  /// Converts an absolute path of the Host's to a canonical path. A path outside the root is returned
  /// unchanged. Returns nothing for a relative path, a network share, or a drive outside the root.
  [[nodiscard]] std::optional<std::string> from_host(const std::string& path) const;

  /// The status of `path` itself, without following a link. The result is cached until clear_cache() is
  /// called, so that repeated questions get consistent answers even if the file changes.
  [[nodiscard]] const FileStatus& status(const std::string& path) const;
  /// The entries of a directory in no particular order, or null if it cannot be read to its end. Returns the
  /// listing given to cache_listing() if there is one, and otherwise reads the directory without caching it.
  [[nodiscard]] Listing list(const std::string& path) const;
  /// Like list(), but bypasses the cache and keeps only the entries that `wanted` accepts. Unlike the methods
  /// that use the cache, this may be called from several threads at once.
  [[nodiscard]] Listing read(const std::string& path, const EntryFilter& wanted = {}) const;
  /// Caches `listing`, which must be unfiltered, as the result of list(path).
  void cache_listing(const std::string& path, Listing listing) const {
    listings_.emplace(path, std::move(listing));
  }
  /// The listing that cache_listing() cached for `path`, or null.
  [[nodiscard]] Listing cached_listing(const std::string& path) const;
  /// The target of a symbolic link, as it is written in the link, except that a drive gets a slash before it.
  /// Throws Failure.
  [[nodiscard]] std::string link_text(const std::string& path) const;
  /// The first line of a small regular file, or "".
  [[nodiscard]] std::string first_line(const std::string& path) const;
  /// The bytes of the regular file that `path` leads to, or "" if there is none that can be read. A file over
  /// limits::kFileBytes is cut one byte past that limit, so that the caller can tell.
  [[nodiscard]] std::string contents(const std::string& path) const;
  /// Empties the caches of statuses and listings.
  void clear_cache() const;

  /// The result of following every symbolic link in a path.
  struct Resolved {
    /// The real path of the longest prefix that exists, followed by the remaining components as written.
    std::string path;
    /// The real paths of the links that were followed.
    std::vector<std::string> links;
    /// Other names for the same file: for each link that was followed, the link's real path followed by the
    /// components still to be resolved. A name is left out if those components include `..`.
    std::vector<std::string> spellings;

    /// The name that keeps the most links in it.
    [[nodiscard]] const std::string& first_spelling() const {
      return spellings.empty() ? path : spellings.front();
    }
  };
  /// Follows the symbolic links in `path`, which is absolute and may contain `..`. Returns nullopt if that
  /// takes more links than the kernel would follow, as a loop of links does.
  [[nodiscard]] std::optional<Resolved> resolve(const std::string& path) const;
  /// The real path of `path`, which starts at `base` if it is relative. A loop of links is left unresolved.
  [[nodiscard]] std::string real_path(const std::string& base, const std::string& path) const;

 private:
  /// The Host's name for a canonical path.
  [[nodiscard]] std::string on_host(const std::string& path) const { return root_ + spelled(path); }

  const Host* host_;
  ProgressObserver* observer_;
  std::string root_;
  mutable std::unordered_map<std::string, FileStatus> statuses_;
  mutable std::unordered_map<std::string, Listing> listings_;
};

}  // namespace dshc
