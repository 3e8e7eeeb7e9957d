#include "runtime/linux/live/nodes.hpp"

#include <fcntl.h>
#include <sys/inotify.h>

#include "compiler/sets/path.hpp"
#include "runtime/platform/linux/open_file.hpp"
#include "runtime/platform/posix/system_calls.hpp"

namespace dshc::runtime::live {
namespace {

constexpr double kCachedSeconds = 60;

}  // namespace

bool is_open_for_writing(int descriptor) { return (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY; }

int Node::writable_handle() const {
  const auto found = std::ranges::find_if(handles, is_open_for_writing);
  return found == handles.end() ? -1 : *found;
}

Nodes::Nodes(std::string top, InvalidationQueue& invalidations)
    : top_(std::move(top)), changes_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)), invalidations_(invalidations) {
  root_ = open_file(AT_FDCWD, top_, O_PATH | O_DIRECTORY, RESOLVE_NO_SYMLINKS);
  checked(root_.get());
  const struct stat status = stat_of(root_.get());
  watch(nodes_[FUSE_ROOT_ID] = {FUSE_ROOT_ID, nullptr, "", status.st_dev, status.st_ino, S_IFDIR});
}

Node& Nodes::at(fuse_ino_t id) {
  const auto found = nodes_.find(id);
  if (found == nodes_.end()) throw SystemError{ESTALE};
  return found->second;
}

std::string Nodes::path_of(const Node& node) const {
  if (const Retries::Held* held = retries_.held(node.id)) return held->path;
  std::string path;
  for (const Node* step = &node; step->id != FUSE_ROOT_ID; step = step->parent) {
    if (step->parent == nullptr) throw SystemError{ESTALE};
    if (path.size() >= PATH_MAX) throw SystemError{ENAMETOOLONG};
    path.insert(0, step->name).insert(0, "/");
  }
  return top_ + path;
}

Descriptor Nodes::open(const Node& node, int flags, struct stat* status) const {
  const std::string relative = "." + path_of(node).substr(top_.size());
  const Retries::Held* held = retries_.held(node.id);
  Descriptor file = held != nullptr ? open_file(AT_FDCWD, proc_fd_path(held->file.get()), flags)
                                    : open_file(root_.get(), relative, flags | O_NOFOLLOW,
                                                RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS);
  if (!file) throw SystemError{errno == ENOENT || errno == ELOOP || errno == ENOTDIR ? ESTALE : errno};
  const struct stat found = stat_of(file.get());
  if (!node.is(found)) throw SystemError{ESTALE};
  if (status != nullptr) *status = found;
  return file;
}

double Nodes::lifetime(const Node& node, const struct stat& status) {
  // A file with several hard links is not cached, because inotify reports a change only in the directory of
  // the link that was used, which may not be watched.
  const bool seen = node.type == S_IFDIR
                        ? node.watch >= 0
                        : node.parent != nullptr && node.parent->watch >= 0 && status.st_nlink == 1;
  return seen ? kCachedSeconds : 0;
}

fuse_entry_param Nodes::enter(Node& parent, const std::string& name, const struct stat& status) {
  const auto known = parent.children.find(name);
  Node* node = known != parent.children.end() && known->second->is(status) ? known->second : nullptr;
  if (node == nullptr) {
    const fuse_ino_t id = ++last_id_;
    node = &(nodes_[id] = {id, nullptr, "", status.st_dev, status.st_ino, status.st_mode & S_IFMT});
    attach(node, parent, name);
    try {
      if (node->type == S_IFDIR) watch(*node);
    } catch (const SystemError&) {
      detach(parent, name);
      nodes_.erase(id);
      throw;
    }
  }
  ++node->lookups;
  return {node->id, 0, status, lifetime(*node, status), parent.watch >= 0 ? kCachedSeconds : 0};
}

fuse_entry_param Nodes::enter_unnamed(const struct stat& status) {
  const fuse_ino_t id = ++last_id_;
  nodes_[id] = {id, nullptr, "", status.st_dev, status.st_ino, S_IFREG, -1, true, 1};
  fuse_entry_param entry{id, 0, status, 0, 0};
  // The kernel decrements the link count of an O_TMPFILE file itself.
  entry.attr.st_nlink = 1;
  return entry;
}

fuse_entry_param Nodes::enter_missing(Node& parent, const std::string& name) {
  // Every name that is cached as missing is remembered, so that it can be invalidated if the inotify queue
  // overflows. Beyond this many in one directory, further names are not cached.
  constexpr std::size_t kMostMissing = 256;
  detach(parent, name);
  fuse_entry_param entry{};
  if (parent.watch < 0 || (parent.missing.size() == kMostMissing && !parent.missing.contains(name)))
    return entry;
  parent.missing.insert(name);
  entry.entry_timeout = kCachedSeconds;
  return entry;
}

void Nodes::forget(fuse_ino_t id, std::uint64_t lookups) {
  const auto found = nodes_.find(id);
  Node* node = found == nodes_.end() ? nullptr : &found->second;
  if (node != nullptr) node->lookups -= std::min(node->lookups, lookups);
  while (node != nullptr && node->id != FUSE_ROOT_ID && node->lookups == 0 && node->children.empty()) {
    auto [first, last] = watched_.equal_range(node->watch);
    const auto own = std::find_if(first, last, [&](const auto& each) { return each.second == node; });
    if (own != last) watched_.erase(own);
    if (node->watch >= 0 && !watched_.contains(node->watch)) inotify_rm_watch(changes_.get(), node->watch);
    Node* parent = node->parent;
    if (parent != nullptr) parent->children.erase(node->name);
    nodes_.erase(fuse_ino_t{node->id});
    node = parent;
  }
}

Node* Nodes::detach(Node& parent, std::string_view name) {
  const auto found = parent.children.find(name);
  if (found == parent.children.end()) return nullptr;
  Node* node = found->second;
  parent.children.erase(found);
  node->parent = nullptr;
  return node;
}

void Nodes::attach(Node* node, Node& parent, const std::string& name) {
  detach(parent, name);
  if (node == nullptr) return;
  node->parent = &parent;
  node->name = name;
  parent.children[name] = node;
  parent.missing.erase(name);
}

bool Nodes::is_unchanged(Node& node, const struct stat& status) {
  const std::int64_t changed = status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec;
  if (std::exchange(node.changed, changed) == changed && lifetime(node, status) > 0) return true;
  // Invalidate the attributes now, because the first read needs the right size and a queued invalidation may
  // arrive too late. With a negative offset the call leaves the page cache alone and takes no lock, so the
  // server's own thread can make it.
  fuse_lowlevel_notify_inval_inode(session_, node.id, -1, 0);
  return false;
}

}  // namespace dshc::runtime::live
