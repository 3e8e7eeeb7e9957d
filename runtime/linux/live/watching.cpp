// The methods of Nodes that watch the host's tree with inotify, and invalidate the kernel's caches when
// the tree changes.
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>

#include <algorithm>

#include "runtime/linux/live/nodes.hpp"
#include "runtime/platform/linux/open_file.hpp"

namespace dshc::runtime::live {
namespace {

constexpr long kZfs = 0x2fc12fc1;

/// Whether inotify reports every change to the directory, which is true on the known local file systems and
/// false on NFS. Throws EOPNOTSUPP on any other file system. There, two spellings might name the same
/// file, and a rule would match only one of them.
bool is_watchable(int directory) {
  constexpr long kBcachefs = 0xca451a4e;
  constexpr std::array<long, 8> kLocal{EXT4_SUPER_MAGIC,
                                       XFS_SUPER_MAGIC,
                                       BTRFS_SUPER_MAGIC,
                                       F2FS_SUPER_MAGIC,
                                       TMPFS_MAGIC,
                                       OVERLAYFS_SUPER_MAGIC,
                                       kZfs,
                                       kBcachefs};
  struct statfs system {};
  checked(fstatfs(directory, &system));
  const bool local = std::ranges::count(kLocal, system.f_type) != 0;
  if (!local && system.f_type != NFS_SUPER_MAGIC) throw SystemError{EOPNOTSUPP};
  return local;
}

/// Whether the directory is known to tell names apart by case. If not, errno says why its flags cannot be
/// read. Throws EOPNOTSUPP if it is known to ignore case.
bool is_known_case_sensitive(int directory) {
  struct statfs system {};
  checked(fstatfs(directory, &system));
  constexpr std::array<long, 4> kWithoutTheFlag{XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC, kZfs, NFS_SUPER_MAGIC};
  if (std::ranges::count(kWithoutTheFlag, system.f_type) != 0) return true;
  const Descriptor readable(openat(directory, ".", O_RDONLY | O_CLOEXEC));
  if (!readable) return false;
  int flags = 0;
  // These two errors mean that the file system has no such flags.
  if (ioctl(readable.get(), FS_IOC_GETFLAGS, &flags) != 0) return errno == ENOTTY || errno == EOPNOTSUPP;
  if ((flags & FS_CASEFOLD_FL) != 0) throw SystemError{EOPNOTSUPP};
  return true;
}

}  // namespace

void Nodes::require_case_sensitive(Node& directory, const Descriptor& opened) {
  if (!directory.is_case_sensitive && !is_known_case_sensitive(opened.get())) throw SystemError{errno};
  directory.is_case_sensitive = true;
}

void Nodes::watch(Node& directory) {
  const Descriptor opened = open(directory, O_PATH);
  // A directory that cannot be read still gets a node, so that `stat`, `chmod` and `rmdir` work on it.
  directory.is_case_sensitive = is_known_case_sensitive(opened.get());
  if (!is_watchable(opened.get())) return;
  directory.watch =
      inotify_add_watch(changes_.get(), proc_fd_path(opened.get()).c_str(),
                        IN_MODIFY | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE | IN_EXCL_UNLINK);
  if (directory.watch >= 0) watched_.emplace(directory.watch, &directory);
}

void Nodes::reattach_moved(Node& parent, const std::string& name, const struct stat& status) {
  // Discard nodes that have been forgotten or have lost their watch. A deleted directory loses its watch, so
  // a new directory that reuses its inode number is not mistaken for it.
  std::erase_if(moved_directories_, [&](fuse_ino_t id) { return !nodes_.contains(id) || at(id).watch < 0; });
  const auto found =
      std::ranges::find_if(moved_directories_, [&](fuse_ino_t id) { return at(id).is(status); });
  if (found == moved_directories_.end()) return;
  attach(&at(*found), parent, name);
  moved_directories_.erase(found);
}

/// Compares the entry `name` with the host's file, and invalidates the entry only if they differ. inotify
/// also reports the changes made through the view itself, and needlessly invalidating a directory's entry
/// would cut off any process that has it as its working directory.
void Nodes::revalidate(Node& parent, const std::string& name) {
  struct stat status {};
  bool exists = false;
  try {
    exists = fstatat(open(parent, O_PATH).get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0;
  } catch (const SystemError&) {
    // The parent directory can no longer be opened, so treat the entry as missing.
  }
  const auto known = parent.children.find(name);
  if (known != parent.children.end()) invalidations_.post(session_, known->second->id);
  if (known == parent.children.end() ? !exists : exists && known->second->is(status)) return;
  if (const Node* gone = detach(parent, name); gone != nullptr && gone->type == S_IFDIR)
    moved_directories_.insert(gone->id);
  if (exists && S_ISDIR(status.st_mode)) reattach_moved(parent, name, status);
  invalidations_.post(session_, parent.id, name);
}

/// Handles one inotify event. If the queue has overflowed, events were lost, so every node and every name
/// that is cached as missing is checked again.
void Nodes::handle_event(int watch, std::uint32_t mask, const std::string& name) {
  if ((mask & IN_Q_OVERFLOW) != 0) {
    for (auto& [id, node] : nodes_) {
      invalidations_.post(session_, id);
      for (const std::string& missing : std::set(node.missing)) revalidate(node, missing);
      if (node.parent != nullptr) revalidate(*node.parent, std::string(node.name));
    }
  }
  for (auto [each, last] = watched_.equal_range(watch); each != last; ++each) {
    Node& directory = *each->second;
    const auto child = directory.children.find(name);
    if ((mask & (IN_MODIFY | IN_ATTRIB)) != 0 && !name.empty()) {
      if (child != directory.children.end()) invalidations_.post(session_, child->second->id);
      continue;
    }
    invalidations_.post(session_, directory.id);
    if (!name.empty()) revalidate(directory, name);
    if ((mask & IN_IGNORED) == 0) continue;
    // IN_IGNORED means that the watch has ended, normally because the directory was deleted. Detach the
    // node: a new directory with the same name may get the same inode number, but needs a new node with
    // its own watch.
    directory.watch = -1;
    if (directory.parent == nullptr) continue;
    invalidations_.post(session_, directory.parent->id, directory.name);
    detach(*directory.parent, directory.name);
  }
  if ((mask & IN_IGNORED) != 0) watched_.erase(watch);
}

void Nodes::take_changes() {
  alignas(inotify_event) std::array<char, 16384> buffer;  // NOLINT(*-member-init): read fills it
  const ssize_t size = read(changes_.get(), buffer.data(), buffer.size());
  for (const char* at = buffer.data(); at - buffer.data() < size;) {
    const auto* event = reinterpret_cast<const inotify_event*>(at);
    handle_event(event->wd, event->mask, event->len == 0 ? "" : at + sizeof *event);
    at += sizeof *event + event->len;
  }
}

}  // namespace dshc::runtime::live
