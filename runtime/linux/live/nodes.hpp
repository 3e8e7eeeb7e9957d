// The files that the kernel knows of, by name, and keeping its cache in step with the host.
#pragma once

#include <sys/stat.h>

#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "runtime/linux/live/notices.hpp"

namespace dshc::runtime::live {

/// One name of one file. It is reached anew by that name for each use, so rules on names hold.
struct Node {
  fuse_ino_t id = 0;
  /// Null for the top, and once the name is gone.
  Node* parent = nullptr;
  std::string name{};
  dev_t device = 0;
  ino_t inode = 0;
  mode_t type = 0;
  int watch = -1;
  /// By the command, so the kernel has no stale name for it.
  bool unlinked = false;
  std::uint64_t lookups = 0;
  /// When the file had last changed as it was last opened, in nanoseconds.
  std::int64_t changed = 0;
  std::map<std::string, Node*, std::less<>> children{};
  /// Names that the kernel has been told are missing.
  std::set<std::string> missing{};
  /// Open descriptors.
  std::vector<int> handles{};

  /// One of those that is open for writing, or -1.
  [[nodiscard]] int writable_handle() const;
  [[nodiscard]] bool is(const struct stat& status) const {
    return status.st_dev == device && status.st_ino == inode && (status.st_mode & S_IFMT) == type;
  }
};

/// A path that leads to exactly what `descriptor` is open on.
std::string path_through(int descriptor);
bool is_open_for_writing(int descriptor);

/// Methods throw SystemError; ESTALE makes the kernel look the name up again.
class Nodes {
 public:
  Nodes(std::string top, Notices& notices);
  void attach_to(fuse_session* session) { session_ = session; }

  Node& at(fuse_ino_t id);
  [[nodiscard]] std::string path_of(const Node& node) const;
  /// Follows no link, and never leaves the tree.
  [[nodiscard]] Descriptor open(const Node& node, int flags, struct stat* status = nullptr) const;

  /// Counts a lookup of the entry `name`, which `status` describes.
  fuse_entry_param enter(Node& parent, const std::string& name, const struct stat& status);
  /// The answer for an entry that does not exist.
  static fuse_entry_param enter_missing(Node& parent, const std::string& name);
  void forget(fuse_ino_t id, std::uint64_t lookups);
  /// Takes the name away from its node, if it has one, and returns that.
  static Node* detach(Node& parent, std::string_view name);
  static void attach(Node* node, Node& parent, const std::string& name);

  /// How long the kernel may cache what it is told about `node`: not at all if changes would go unseen.
  [[nodiscard]] static double lifetime(const Node& node, const struct stat& status);
  /// Whether the contents that the kernel has cached are still good for a file that is being opened.
  bool is_unchanged(Node& node, const struct stat& status);

  /// Readable when take_changes has something to do; or negative.
  [[nodiscard]] int changes() const { return changes_.get(); }
  void take_changes();

 private:
  void watch(Node& directory);
  void adopt_stray(Node& parent, const std::string& name, const struct stat& status);
  void compare(Node& parent, const std::string& name);
  void take_change(int watch, std::uint32_t mask, const std::string& name);

  std::string top_;
  Descriptor root_;
  Descriptor changes_;
  Notices& notices_;
  fuse_session* session_ = nullptr;
  std::unordered_map<fuse_ino_t, Node> nodes_;
  std::multimap<int, Node*> watched_;
  /// Directories that the host has moved, in which a process may still be.
  std::set<fuse_ino_t> strays_;
  fuse_ino_t last_id_ = FUSE_ROOT_ID;
};

}  // namespace dshc::runtime::live
