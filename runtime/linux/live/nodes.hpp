// The live view's table of FUSE nodes. It maps the node IDs that the kernel uses to names in the host's tree,
// and keeps the kernel's caches up to date when the host changes that tree.
#pragma once

#include <sys/stat.h>

#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "runtime/linux/live/invalidations.hpp"
#include "runtime/linux/live/retries.hpp"

namespace dshc::runtime::live {

/// One name of one file; two hard links to a file are two nodes. The file is opened again by this
/// name whenever it is needed, so the policy's rules, which are about names, apply to the file that
/// is really used.
struct Node {
  fuse_ino_t id = 0;
  /// Null for the root of the tree, and for a node whose name has been removed or now names another file.
  Node* parent = nullptr;
  std::string name{};
  dev_t device = 0;
  ino_t inode = 0;
  mode_t type = 0;
  /// The inotify watch descriptor of a directory, or -1 if it is not watched.
  int watch = -1;
  /// Whether the sandboxed command itself removed the name. The kernel then knows that the name is gone, so
  /// it cannot reach this node through an outdated cache entry.
  bool unlinked = false;
  /// FUSE's lookup count: how many references the kernel holds to this node.
  std::uint64_t lookups = 0;
  /// The file's ctime when it was last opened, in nanoseconds.
  std::int64_t changed = 0;
  std::map<std::string, Node*, std::less<>> children{};
  /// The names in this directory that the kernel may have cached as not existing.
  std::set<std::string> missing{};
  /// The host descriptors that are open for this node, one for each FUSE file handle.
  std::vector<int> handles{};
  /// Whether this is a directory that is known to tell names apart by case.
  bool is_case_sensitive = false;

  /// One of `handles` that is open for writing, or -1 if there is none.
  [[nodiscard]] int writable_handle() const;
  /// Whether `status` describes the file that this node was created for.
  [[nodiscard]] bool is(const struct stat& status) const {
    return status.st_dev == device && status.st_ino == inode && (status.st_mode & S_IFMT) == type;
  }
};

bool is_open_for_writing(int descriptor);

/// The nodes of one served tree. Methods report errors by throwing SystemError. They throw ESTALE when a node
/// no longer matches the host's file, which makes the kernel look the name up again.
class Nodes {
 public:
  /// `top` is the real path of the tree's root on the host.
  Nodes(std::string top, InvalidationQueue& invalidations);
  void attach_to(fuse_session* session) { session_ = session; }

  Retries& retries() { return retries_; }

  Node& at(fuse_ino_t id);
  [[nodiscard]] std::string path_of(const Node& node) const;
  /// Opens the node's file by name, without following symbolic links or leaving the tree, and checks that it
  /// is still the same file. If `status` is not null, it receives the file's attributes.
  [[nodiscard]] Descriptor open(const Node& node, int flags, struct stat* status = nullptr) const;

  /// Throws unless `directory`, which is open as `opened`, is known to tell names apart by case. Otherwise a
  /// name in it could get past the rules in another spelling.
  static void require_case_sensitive(Node& directory, const Descriptor& opened);

  /// Finds or creates the node for the entry `name`, whose attributes are `status`, and increments its lookup
  /// count. Returns the reply for the kernel.
  fuse_entry_param enter(Node& parent, const std::string& name, const struct stat& status);
  /// Like enter(), for a new file that has no name.
  fuse_entry_param enter_unnamed(const struct stat& status);
  /// Returns the reply to a lookup of a name that does not exist. The kernel may cache it if
  /// `parent` is watched.
  static fuse_entry_param enter_missing(Node& parent, const std::string& name);
  /// Subtracts `lookups` from the node's lookup count. A node with no lookups and no children is deleted, and
  /// so is each ancestor that this leaves unused.
  void forget(fuse_ino_t id, std::uint64_t lookups);
  /// Removes the child `name` from `parent` and returns its node, or null if there is none. The node
  /// is not deleted.
  static Node* detach(Node& parent, std::string_view name);
  /// Makes `node` the child `name` of `parent`, detaching any previous child of that name. `node`
  /// may be null.
  static void attach(Node* node, Node& parent, const std::string& name);

  /// How many seconds the kernel may cache the node's attributes. This is 0 if inotify might miss a
  /// change to them.
  [[nodiscard]] static double lifetime(const Node& node, const struct stat& status);
  /// Called when a file is opened. Returns whether the contents that the kernel has cached are still valid;
  /// if they are not, it also invalidates the cached attributes.
  bool is_unchanged(Node& node, const struct stat& status);

  /// The inotify descriptor, which becomes readable when take_changes has work to do. Negative if inotify
  /// is not available.
  [[nodiscard]] int changes() const { return changes_.get(); }
  /// Reads pending inotify events, and queues invalidations for whatever they make out of date.
  void take_changes();

 private:
  /// Starts watching a directory with inotify, where that is reliable. Throws EOPNOTSUPP if its file system
  /// cannot be served.
  void watch(Node& directory);
  /// If `status` describes one of moved_directories_, attaches that node under its new name.
  void reattach_moved(Node& parent, const std::string& name, const struct stat& status);
  void revalidate(Node& parent, const std::string& name);
  void handle_event(int watch, std::uint32_t mask, const std::string& name);

  std::string top_;
  Descriptor root_;
  Descriptor changes_;
  InvalidationQueue& invalidations_;
  Retries retries_;
  fuse_session* session_ = nullptr;
  std::unordered_map<fuse_ino_t, Node> nodes_;
  std::multimap<int, Node*> watched_;
  /// Directories that the host has moved away from their known names. A process may still have one as its
  /// working directory, so the node is reattached if the directory appears under another name.
  std::set<fuse_ino_t> moved_directories_;
  fuse_ino_t last_id_ = FUSE_ROOT_ID;
};

}  // namespace dshc::runtime::live
