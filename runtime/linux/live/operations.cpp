// The kernel checks no permissions here. The host's file system does, as the server has the command's user
// and no capabilities.
#include "runtime/linux/live/operations.hpp"

#include "compiler/sets/path.hpp"
#include "compiler/sets/solver.hpp"

namespace dshc::runtime::live {
namespace {

/// The kernel's own flag on an open for execve.
constexpr int kForExec = 0x20;

/// Makes a libfuse callback of a function that may throw.
template <auto kAnswer, typename... Arguments>
void guarded(fuse_req_t request, Arguments... arguments) {
  try {
    kAnswer(*static_cast<Tree*>(fuse_req_userdata(request)), request, arguments...);
  } catch (const SystemError& error) {
    fuse_reply_err(request, error.number);
  } catch (const OutOfBudget&) {
    fuse_reply_err(request, EACCES);
  }
}

/// A name in a directory that has been opened.
struct Place {
  Node& parent;
  std::string name;
  std::string path;
  Descriptor directory;

  Place(Tree& tree, fuse_ino_t id, const char* entry)
      : parent(tree.nodes.at(id)),
        name(entry),
        path(child_of(tree.nodes.path_of(parent), name)),
        directory(tree.nodes.open(parent, O_PATH)) {
    if (name == "." || name == "..") throw SystemError{ESTALE};
  }
  [[nodiscard]] int at() const { return directory.get(); }
};

int handle_of(const fuse_file_info* file) { return static_cast<int>(file->fh); }

/// The kernel would not let a file be changed whose owner the namespace cannot name.
struct stat as_callers(struct stat status) {
  static const uid_t user = getuid();
  static const gid_t group = getgid();
  status.st_uid = user;
  status.st_gid = group;
  return status;
}

void reply_made(Tree& tree, fuse_req_t request, const Place& place) {
  struct stat status {};
  checked(fstatat(place.at(), place.name.c_str(), &status, AT_SYMLINK_NOFOLLOW));
  const fuse_entry_param entry = tree.nodes.enter(place.parent, place.name, as_callers(status));
  fuse_reply_entry(request, &entry);
}

void on_lookup(Tree& tree, fuse_req_t request, fuse_ino_t parent, const char* name) {
  const Place place(tree, parent, name);
  struct stat status {};
  fuse_entry_param entry{};
  if (fstatat(place.at(), name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
    if (!tree.rules.shows(place.path, S_ISDIR(status.st_mode))) tree.rules.require(Axis::kRead, place.path);
    entry = tree.nodes.enter(place.parent, place.name, as_callers(status));
  } else {
    if (errno != ENOENT) throw SystemError{errno};
    entry = Nodes::enter_missing(place.parent, place.name);
  }
  fuse_reply_entry(request, &entry);
}

void on_forget(Tree& tree, fuse_req_t request, fuse_ino_t id, std::uint64_t lookups) {
  tree.nodes.forget(id, lookups);
  fuse_reply_none(request);
}

void on_getattr(Tree& tree, fuse_req_t request, fuse_ino_t id, fuse_file_info* /*file*/) {
  const Node& node = tree.nodes.at(id);
  struct stat status {};
  // An open file may have lost its name.
  if (node.handles.empty()) static_cast<void>(tree.nodes.open(node, O_PATH, &status));
  if (!node.handles.empty()) checked(fstat(node.handles.front(), &status));
  status = as_callers(status);
  fuse_reply_attr(request, &status, Nodes::lifetime(node, status));
}

/// The node, if it may be changed: by its name, or because it is open for writing.
Descriptor open_to_change(Tree& tree, const Node& node, const fuse_file_info* file) {
  if (file != nullptr && is_open_for_writing(handle_of(file)))
    return Descriptor(checked(dup(handle_of(file))));
  if (node.parent == nullptr && node.writable_handle() >= 0)
    return Descriptor(checked(dup(node.writable_handle())));
  tree.rules.require(Axis::kWrite, tree.nodes.path_of(node));
  return tree.nodes.open(node, O_PATH);
}

void on_setattr(Tree& tree, fuse_req_t request, fuse_ino_t id, struct stat* wanted, int fields,
                fuse_file_info* file) {
  const Node& node = tree.nodes.at(id);
  const Descriptor target = open_to_change(tree, node, file);
  const std::string path = path_through(target.get());
  const auto has = [&](int field) { return (fields & field) != 0; };
  if ((has(FUSE_SET_ATTR_UID) && wanted->st_uid != getuid()) ||
      (has(FUSE_SET_ATTR_GID) && wanted->st_gid != getgid()))
    throw SystemError{EPERM};
  if (node.type == S_IFLNK && has(FUSE_SET_ATTR_MODE | FUSE_SET_ATTR_SIZE)) throw SystemError{EOPNOTSUPP};
  if (has(FUSE_SET_ATTR_MODE)) checked(chmod(path.c_str(), wanted->st_mode));
  if (has(FUSE_SET_ATTR_SIZE))
    checked(file != nullptr ? ftruncate(target.get(), wanted->st_size)
                            : truncate(path.c_str(), wanted->st_size));
  if (has(FUSE_SET_ATTR_ATIME | FUSE_SET_ATTR_MTIME)) {
    const auto time = [&](int given, int now, timespec value) {
      return has(now) ? timespec{0, UTIME_NOW} : has(given) ? value : timespec{0, UTIME_OMIT};
    };
    const std::array times{time(FUSE_SET_ATTR_ATIME, FUSE_SET_ATTR_ATIME_NOW, wanted->st_atim),
                           time(FUSE_SET_ATTR_MTIME, FUSE_SET_ATTR_MTIME_NOW, wanted->st_mtim)};
    checked(utimensat(target.get(), "", times.data(), AT_EMPTY_PATH));
  }
  on_getattr(tree, request, id, file);
}

void on_access(Tree& tree, fuse_req_t request, fuse_ino_t id, int mask) {
  const Node& node = tree.nodes.at(id);
  const std::string path = tree.nodes.path_of(node);
  const auto lacks = [&](int bit, Axis axis) { return (mask & bit) != 0 && !tree.rules.allows(axis, path); };
  if (lacks(R_OK, Axis::kRead) || lacks(W_OK, Axis::kWrite) ||
      (node.type == S_IFREG && lacks(X_OK, Axis::kExec)))
    throw SystemError{EACCES};
  fuse_reply_err(request,
                 checked(faccessat(AT_FDCWD, path_through(tree.nodes.open(node, O_PATH).get()).c_str(), mask,
                                   AT_EACCESS)));
}

void on_readlink(Tree& tree, fuse_req_t request, fuse_ino_t id) {
  std::array<char, PATH_MAX + 1> target{};
  checked(readlinkat(tree.nodes.open(tree.nodes.at(id), O_PATH).get(), "", target.data(), PATH_MAX));
  fuse_reply_readlink(request, target.data());
}

void on_mknod(Tree& tree, fuse_req_t request, fuse_ino_t parent, const char* name, mode_t mode,
              dev_t /*device*/) {
  const Place place(tree, parent, name);
  tree.rules.require(Axis::kWrite, place.path);
  if (S_ISCHR(mode) || S_ISBLK(mode)) throw SystemError{EPERM};
  checked(S_ISDIR(mode) ? mkdirat(place.at(), name, mode) : mknodat(place.at(), name, mode, 0));
  reply_made(tree, request, place);
}

void on_mkdir(Tree& tree, fuse_req_t request, fuse_ino_t parent, const char* name, mode_t mode) {
  on_mknod(tree, request, parent, name, mode | S_IFDIR, 0);
}

void on_symlink(Tree& tree, fuse_req_t request, const char* target, fuse_ino_t parent, const char* name) {
  const Place place(tree, parent, name);
  tree.rules.require_link(place.path);
  checked(symlinkat(target, place.at(), name));
  reply_made(tree, request, place);
}

void on_link(Tree& tree, fuse_req_t request, fuse_ino_t id, fuse_ino_t parent, const char* name) {
  const Node& node = tree.nodes.at(id);
  const Place place(tree, parent, name);
  tree.rules.require_alias(tree.nodes.path_of(node), place.path);
  if (node.type == S_IFLNK) tree.rules.require_link(place.path);
  checked(linkat(AT_FDCWD, path_through(tree.nodes.open(node, O_PATH).get()).c_str(), place.at(), name,
                 AT_SYMLINK_FOLLOW));
  // The first name's attributes were cached while it was the only one.
  fuse_lowlevel_notify_inval_inode(tree.session, id, -1, 0);
  reply_made(tree, request, place);
}

template <int kFlags>
void on_remove(Tree& tree, fuse_req_t request, fuse_ino_t parent, const char* name) {
  const Place place(tree, parent, name);
  tree.rules.require_removal(place.at(), place.path);
  checked(unlinkat(place.at(), name, kFlags));
  if (Node* node = Nodes::detach(place.parent, name)) node->unlinked = true;
  fuse_reply_err(request, 0);
}

void on_rename(Tree& tree, fuse_req_t request, fuse_ino_t parent, const char* name, fuse_ino_t new_parent,
               const char* new_name, unsigned flags) {
  if (flags != 0 && flags != RENAME_NOREPLACE && flags != RENAME_EXCHANGE) throw SystemError{EINVAL};
  const Place from(tree, parent, name);
  const Place to(tree, new_parent, new_name);
  tree.rules.require_move(from.at(), from.path, to.path);
  tree.rules.require_removal(to.at(), to.path);
  if (flags == RENAME_EXCHANGE) tree.rules.require_move(to.at(), to.path, from.path);
  checked(renameat2(from.at(), name, to.at(), new_name, flags));
  Node* other = Nodes::detach(to.parent, to.name);
  Nodes::attach(Nodes::detach(from.parent, from.name), to.parent, to.name);
  if (flags == RENAME_EXCHANGE) Nodes::attach(other, from.parent, from.name);
  fuse_reply_err(request, 0);
}

/// The host may have put a pipe or a terminal in the file's place, so nothing is truncated before a look.
int host_flags(int flags) { return (flags & (O_ACCMODE | O_APPEND | O_SYNC)) | O_NONBLOCK | O_NOCTTY; }

void keep_open(Tree& tree, Node& node, Descriptor opened, const struct stat& status, fuse_file_info* file) {
  file->keep_cache = tree.nodes.is_unchanged(node, status);
  file->fh = static_cast<std::uint64_t>(node.handles.emplace_back(opened.release()));
}

/// For /dev/fd/N on a file that has lost its name. It gives no more than a descriptor already does.
Descriptor open_again(const Node& node, int flags, struct stat& status) {
  const int handle = (flags & O_ACCMODE) == O_RDONLY ? node.handles.front() : node.writable_handle();
  if (handle < 0 || (flags & kForExec) != 0 || fstat(handle, &status) != 0 || status.st_nlink != 0)
    throw SystemError{ESTALE};
  return Descriptor(checked(open(path_through(handle).c_str(), host_flags(flags) | O_CLOEXEC)));
}

Descriptor open_by_name(Tree& tree, const Node& node, int flags, struct stat& status) {
  const std::string path = tree.nodes.path_of(node);
  tree.rules.require((flags & O_ACCMODE) != O_RDONLY ? Axis::kWrite : Axis::kRead, path);
  if ((flags & kForExec) != 0) tree.rules.require(Axis::kExec, path);
  return tree.nodes.open(node, host_flags(flags), &status);
}

void on_open(Tree& tree, fuse_req_t request, fuse_ino_t id, fuse_file_info* file) {
  Node& node = tree.nodes.at(id);
  struct stat status {};
  Descriptor opened = node.unlinked && !node.handles.empty() ? open_again(node, file->flags, status)
                                                             : open_by_name(tree, node, file->flags, status);
  keep_open(tree, node, std::move(opened), status, file);
  fuse_reply_open(request, file);
}

void on_create(Tree& tree, fuse_req_t request, fuse_ino_t parent, const char* name, mode_t mode,
               fuse_file_info* file) {
  const Place place(tree, parent, name);
  tree.rules.require(Axis::kWrite, place.path);
  Descriptor opened(openat(place.at(), name, host_flags(file->flags) | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!opened) throw SystemError{errno == EEXIST && (file->flags & O_EXCL) == 0 ? ESTALE : errno};
  struct stat status {};
  checked(fstat(opened.get(), &status));
  const fuse_entry_param entry = tree.nodes.enter(place.parent, place.name, as_callers(status));
  keep_open(tree, tree.nodes.at(entry.ino), std::move(opened), status, file);
  fuse_reply_create(request, &entry, file);
}

void on_read(fuse_req_t request, fuse_ino_t /*id*/, std::size_t size, off_t offset, fuse_file_info* file) {
  fuse_bufvec data{1,
                   0,
                   0,
                   {{size, static_cast<fuse_buf_flags>(FUSE_BUF_IS_FD | FUSE_BUF_FD_SEEK), nullptr,
                     handle_of(file), offset}}};
  fuse_reply_data(request, &data, FUSE_BUF_NO_SPLICE);
}

void on_write(Tree& /*tree*/, fuse_req_t request, fuse_ino_t /*id*/, const char* data, std::size_t size,
              off_t offset, fuse_file_info* file) {
  // The command may have changed O_APPEND since, and a mapped page goes back to its own place in any case.
  checked(fcntl(handle_of(file), F_SETFL, file->writepage != 0 ? 0 : file->flags & O_APPEND));
  fuse_reply_write(request, static_cast<std::size_t>(checked(pwrite(handle_of(file), data, size, offset))));
}

void on_flush(Tree& tree, fuse_req_t request, fuse_ino_t id, fuse_file_info* file) {
  tree.locks.drop_owner(id, file->lock_owner);
  fuse_reply_err(request, 0);
}

void on_release(Tree& tree, fuse_req_t request, fuse_ino_t id, fuse_file_info* file) {
  const Descriptor closed(handle_of(file));
  tree.locks.drop_handle(id, closed.get());
  std::erase(tree.nodes.at(id).handles, closed.get());
  fuse_reply_err(request, 0);
}

void on_fsync(Tree& /*tree*/, fuse_req_t request, fuse_ino_t /*id*/, int /*data_only*/,
              fuse_file_info* file) {
  fuse_reply_err(request, checked(fsync(handle_of(file))));
}

void on_fsyncdir(Tree& tree, fuse_req_t request, fuse_ino_t id, int /*data_only*/, fuse_file_info* /*file*/) {
  fuse_reply_err(request, checked(fsync(tree.nodes.open(tree.nodes.at(id), O_RDONLY | O_DIRECTORY).get())));
}

/// Directories have no handles, which lets the kernel list a cached one without asking.
void on_readdirplus(Tree& tree, fuse_req_t request, fuse_ino_t id, std::size_t size, off_t offset,
                    fuse_file_info* /*file*/) {
  Node& node = tree.nodes.at(id);
  const std::string path = tree.nodes.path_of(node);
  tree.rules.require(Axis::kRead, path);
  Directory directory(tree.nodes.open(node, O_RDONLY | O_DIRECTORY), offset);
  std::vector<char> reply(size);
  std::size_t used = 0;
  while (const dirent* found = directory.next()) {
    const std::string name = static_cast<const char*>(found->d_name);
    if (fuse_add_direntry_plus(request, nullptr, 0, name.c_str(), nullptr, 0) > size - used) break;
    fuse_entry_param entry{};
    entry.attr.st_ino = found->d_ino;
    entry.attr.st_mode = DTTOIF(mode_t{found->d_type});
    if (name != "." && name != "..") {
      const bool known = fstatat(directory.descriptor(), name.c_str(), &entry.attr, AT_SYMLINK_NOFOLLOW) == 0;
      if (!tree.rules.shows(child_of(path, name), S_ISDIR(entry.attr.st_mode))) continue;
      try {
        if (known) entry = tree.nodes.enter(node, name, as_callers(entry.attr));
      } catch (const SystemError&) {
        // It is listed without attributes, and a lookup says what is wrong.
      }
    }
    used +=
        fuse_add_direntry_plus(request, reply.data() + used, size - used, name.c_str(), &entry, found->d_off);
  }
  fuse_reply_buf(request, reply.data(), used);
}

void on_statfs(Tree& tree, fuse_req_t request, fuse_ino_t /*id*/) {
  struct statvfs status {};
  checked(fstatvfs(tree.nodes.open(tree.nodes.at(FUSE_ROOT_ID), O_PATH).get(), &status));
  fuse_reply_statfs(request, &status);
}

void on_getlk(Tree& tree, fuse_req_t request, fuse_ino_t id, fuse_file_info* file, struct flock* range) {
  tree.locks.test_range(request, id, *file, *range);
}

void on_setlk(Tree& tree, fuse_req_t request, fuse_ino_t id, fuse_file_info* file, struct flock* range,
              int waits) {
  tree.locks.take_range(request, id, *file, *range, waits != 0);
}

void on_flock(Tree& tree, fuse_req_t request, fuse_ino_t /*id*/, fuse_file_info* file, int operation) {
  tree.locks.take_whole(request, handle_of(file), operation);
}

}  // namespace

fuse_lowlevel_ops operations() {
  fuse_lowlevel_ops all{};
  // Without the atomic kind, truncation is a request of its own, and is checked there.
  all.init = [](void* /*tree*/, fuse_conn_info* connection) {
    connection->want &= ~unsigned{FUSE_CAP_ATOMIC_O_TRUNC | FUSE_CAP_READDIRPLUS_AUTO | FUSE_CAP_SPLICE_READ |
                                  FUSE_CAP_HANDLE_KILLPRIV};
  };
  all.opendir = [](fuse_req_t request, fuse_ino_t /*id*/, fuse_file_info* /*file*/) {
    fuse_reply_err(request, ENOSYS);
  };
  all.read = on_read;
  all.unlink = guarded<on_remove<0>>;
  all.rmdir = guarded<on_remove<AT_REMOVEDIR>>;
  all.lookup = guarded<on_lookup>;
  all.forget = guarded<on_forget>;
  all.getattr = guarded<on_getattr>;
  all.setattr = guarded<on_setattr>;
  all.access = guarded<on_access>;
  all.readlink = guarded<on_readlink>;
  all.mknod = guarded<on_mknod>;
  all.mkdir = guarded<on_mkdir>;
  all.symlink = guarded<on_symlink>;
  all.link = guarded<on_link>;
  all.rename = guarded<on_rename>;
  all.open = guarded<on_open>;
  all.create = guarded<on_create>;
  all.write = guarded<on_write>;
  all.flush = guarded<on_flush>;
  all.release = guarded<on_release>;
  all.fsync = guarded<on_fsync>;
  all.fsyncdir = guarded<on_fsyncdir>;
  all.readdirplus = guarded<on_readdirplus>;
  all.statfs = guarded<on_statfs>;
  all.getlk = guarded<on_getlk>;
  all.setlk = guarded<on_setlk>;
  all.flock = guarded<on_flock>;
  return all;
}

}  // namespace dshc::runtime::live
