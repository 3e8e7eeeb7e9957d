// Each handler checks its request against the policy, and then performs the operation on the host's files.
//
// The kernel does not check file permissions on this mount. The host's file system checks them when the
// server performs the operation, because the server runs as the command's user and has no capabilities.
#include "runtime/linux/live/operations.hpp"

#include "compiler/sets/path.hpp"
#include "compiler/sets/solver.hpp"
#include "runtime/platform/directory/directory.hpp"
#include "runtime/platform/linux/open_file.hpp"
#include "runtime/platform/posix/system_calls.hpp"

namespace dshc::runtime::live {
namespace {

/// The kernel's internal flag __FMODE_EXEC, which is set when a file is opened for execve.
constexpr int kForExec = 0x20;

/// Wraps the handler kHandler as a libfuse callback. It passes the handler the session's Tree, and turns
/// exceptions into error replies. If a policy check runs out of budget, access is denied. `kEndsCall` says
/// whether the request is the last that a system call makes; see Retries.
template <auto kHandler, bool kEndsCall = true, typename... Arguments>
void guarded(fuse_req_t request, Arguments... arguments) {
  Tree& tree = *static_cast<Tree*>(fuse_req_userdata(request));
  Retries& retries = tree.nodes.retries();
  retries.start_request(fuse_req_ctx(request)->pid);
  try {
    kHandler(tree, request, arguments...);
    if (kEndsCall) retries.finish();
  } catch (const SystemError& error) {
    error.number == ESTALE ? retries.expect() : retries.finish();
    fuse_reply_err(request, error.number);
  } catch (const OutOfBudget&) {
    fuse_reply_err(request, EACCES);
  } catch (const std::exception&) {
    // An exception must not unwind through libfuse, which is written in C.
    fuse_reply_err(request, EIO);
  }
}

/// The directory entry that a request names, with its parent directory opened on the host. The entry itself
/// need not exist.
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
    Nodes::require_case_sensitive(parent, directory);
  }
  [[nodiscard]] int at() const { return directory.get(); }
};

int handle_of(const fuse_file_info* file) { return static_cast<int>(file->fh); }

/// Replaces the owner and group in `status` with the caller's. The kernel refuses to modify a file whose
/// owner is not mapped in the user namespace, and only the caller is mapped.
struct stat with_caller_as_owner(struct stat status) {
  static const uid_t user = getuid();
  static const gid_t group = getgid();
  status.st_uid = user;
  status.st_gid = group;
  return status;
}

/// Replies to a request that has just created `place`.
void reply_created(Tree& tree, fuse_req_t request, const Place& place) {
  struct stat status {};
  checked(fstatat(place.at(), place.name.c_str(), &status, AT_SYMLINK_NOFOLLOW));
  const fuse_entry_param entry = tree.nodes.enter(place.parent, place.name, with_caller_as_owner(status));
  fuse_reply_entry(request, &entry);
}

void on_lookup(Tree& tree, fuse_req_t request, fuse_ino_t parent, const char* name) {
  const Place place(tree, parent, name);
  struct stat status {};
  fuse_entry_param entry{};
  const bool is_retry = tree.nodes.retries().is_expected();
  Descriptor held = is_retry ? open_file(place.at(), name, O_PATH | O_NOFOLLOW) : Descriptor();
  if ((held ? fstat(held.get(), &status) : fstatat(place.at(), name, &status, AT_SYMLINK_NOFOLLOW)) == 0) {
    if (!tree.rules.shows(place.path, S_ISDIR(status.st_mode))) tree.rules.require(Axis::kRead, place.path);
    entry = tree.nodes.enter(place.parent, place.name, with_caller_as_owner(status));
    if (held && !S_ISDIR(status.st_mode)) {
      tree.nodes.retries().hold({entry.ino, std::move(held), place.path});
      // A later call has to look the name up anew, or it could be given the held file.
      entry.entry_timeout = entry.attr_timeout = 0;
    }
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
  // Use an open descriptor if there is one, because an open file may have been renamed or unlinked.
  if (node.handles.empty()) static_cast<void>(tree.nodes.open(node, O_PATH, &status));
  if (!node.handles.empty()) checked(fstat(node.handles.front(), &status));
  status = with_caller_as_owner(status);
  fuse_reply_attr(request, &status, Nodes::lifetime(node, status));
}

/// Returns a descriptor through which the node's attributes can be changed, or throws if that is not allowed.
/// It is allowed if the request comes through a handle that is open for writing, if the file has lost its
/// name but is still open for writing, or if the policy lets its present or last path be written.
Descriptor open_to_change(Tree& tree, const Node& node, const fuse_file_info* file) {
  if (file != nullptr && is_open_for_writing(handle_of(file)))
    return Descriptor(checked(dup(handle_of(file))));
  if (node.parent == nullptr && node.writable_handle() >= 0)
    return Descriptor(checked(dup(node.writable_handle())));
  const auto require_writable = [&](const std::string& path) {
    node.type == S_IFDIR ? tree.rules.require(Axis::kWrite, path) : tree.rules.require_change(path);
  };
  try {
    Descriptor named = tree.nodes.open(node, O_PATH);
    require_writable(tree.nodes.path_of(node));
    return named;
  } catch (const SystemError& error) {
    if (error.number != ESTALE || node.handles.empty()) throw;
  }
  // The host has replaced or moved a file that is open. The kernel knows what it is called now, or was last.
  const std::string link = proc_fd_path(node.handles.front());
  const auto path = link_text(AT_FDCWD, link);
  if (!path) throw SystemError{ESTALE};
  for (const std::string& candidate : possible_paths(*path)) require_writable(candidate);
  return Descriptor(checked(open(link.c_str(), O_PATH | O_CLOEXEC)));
}

void on_setattr(Tree& tree, fuse_req_t request, fuse_ino_t id, struct stat* wanted, int fields,
                fuse_file_info* file) {
  const Node& node = tree.nodes.at(id);
  const Descriptor target = open_to_change(tree, node, file);
  const std::string path = proc_fd_path(target.get());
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
                 checked(faccessat(AT_FDCWD, proc_fd_path(tree.nodes.open(node, O_PATH).get()).c_str(), mask,
                                   AT_EACCESS)));
}

void on_readlink(Tree& tree, fuse_req_t request, fuse_ino_t id) {
  const auto text = link_text(tree.nodes.open(tree.nodes.at(id), O_PATH).get(), "");
  if (!text) throw SystemError{errno};
  fuse_reply_readlink(request, text->c_str());
}

void on_mknod(Tree& tree, fuse_req_t request, fuse_ino_t parent, const char* name, mode_t mode,
              dev_t /*device*/) {
  const Place place(tree, parent, name);
  tree.rules.require_change(place.path);
  if (S_ISCHR(mode) || S_ISBLK(mode)) throw SystemError{EPERM};
  checked(S_ISDIR(mode) ? mkdirat(place.at(), name, mode) : mknodat(place.at(), name, mode, 0));
  reply_created(tree, request, place);
}

void on_mkdir(Tree& tree, fuse_req_t request, fuse_ino_t parent, const char* name, mode_t mode) {
  on_mknod(tree, request, parent, name, mode | S_IFDIR, 0);
}

void on_symlink(Tree& tree, fuse_req_t request, const char* target, fuse_ino_t parent, const char* name) {
  const Place place(tree, parent, name);
  tree.rules.require_link(place.path);
  checked(symlinkat(target, place.at(), name));
  reply_created(tree, request, place);
}

void on_link(Tree& tree, fuse_req_t request, fuse_ino_t id, fuse_ino_t parent, const char* name) {
  const Node& node = tree.nodes.at(id);
  const Place place(tree, parent, name);
  // A file from O_TMPFILE has no name to ask about.
  const bool is_unnamed = node.name.empty() && node.writable_handle() >= 0;
  tree.rules.require_alias(is_unnamed ? place.path : tree.nodes.path_of(node), place.path, node.type);
  const Descriptor file =
      is_unnamed ? Descriptor(checked(dup(node.writable_handle()))) : tree.nodes.open(node, O_PATH);
  checked(linkat(AT_FDCWD, proc_fd_path(file.get()).c_str(), place.at(), name, AT_SYMLINK_FOLLOW));
  // Invalidate the attributes of the original name. They were cached while the file had only one link, and a
  // file with several links must not be cached.
  fuse_lowlevel_notify_inval_inode(tree.session, id, -1, 0);
  reply_created(tree, request, place);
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

/// The flags with which to open the host's file. The host may have replaced the file with a named pipe or a
/// terminal, so the open must not block or acquire a controlling terminal. O_TRUNC is dropped so that nothing
/// is truncated before the file's identity has been checked.
int host_flags(int flags) { return (flags & (O_ACCMODE | O_APPEND | O_SYNC)) | O_NONBLOCK | O_NOCTTY; }

/// Makes `opened` the FUSE handle of `file`, and tells the kernel whether it may keep its cached contents.
void keep_open(Tree& tree, Node& node, Descriptor opened, const struct stat& status, fuse_file_info* file) {
  file->keep_cache = tree.nodes.is_unchanged(node, status);
  file->fh = static_cast<std::uint64_t>(node.handles.emplace_back(opened.release()));
}

/// Reopens a file that has been unlinked but is still open, as happens when the command opens /dev/fd/N.
/// There is no name to check against the policy, so this relies on an existing handle, and allows writing
/// only if such a handle is writable.
Descriptor open_again(const Node& node, int flags, struct stat& status) {
  const int handle = (flags & O_ACCMODE) == O_RDONLY ? node.handles.front() : node.writable_handle();
  if (handle < 0 || (flags & kForExec) != 0 || fstat(handle, &status) != 0 || status.st_nlink != 0)
    throw SystemError{ESTALE};
  return Descriptor(checked(open(proc_fd_path(handle).c_str(), host_flags(flags) | O_CLOEXEC)));
}

Descriptor open_by_name(Tree& tree, const Node& node, int flags, struct stat& status) {
  const std::string path = tree.nodes.path_of(node);
  (flags & O_ACCMODE) == O_RDONLY ? tree.rules.require(Axis::kRead, path) : tree.rules.require_change(path);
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

void create_unnamed(Tree& tree, fuse_req_t request, const Node& directory, mode_t mode,
                    fuse_file_info* file) {
  tree.rules.require(Axis::kWrite, tree.nodes.path_of(directory));
  Descriptor opened(
      checked(openat(tree.nodes.open(directory, O_PATH).get(), ".",
                     host_flags(file->flags) | (file->flags & O_EXCL) | O_TMPFILE | O_CLOEXEC, mode)));
  const struct stat status = stat_of(opened.get());
  const fuse_entry_param entry = tree.nodes.enter_unnamed(with_caller_as_owner(status));
  keep_open(tree, tree.nodes.at(entry.ino), std::move(opened), status, file);
  fuse_reply_create(request, &entry, file);
}

void on_create(Tree& tree, fuse_req_t request, fuse_ino_t parent, const char* name, mode_t mode,
               fuse_file_info* file) {
  // See accept_tmpfile().
  if (std::string_view(name) == "/") return create_unnamed(tree, request, tree.nodes.at(parent), mode, file);
  const Place place(tree, parent, name);
  tree.rules.require_change(place.path);
  Descriptor opened(openat(place.at(), name, host_flags(file->flags) | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  // If the host created the file after the kernel's lookup, ESTALE makes the kernel retry as
  // an ordinary open.
  if (!opened) throw SystemError{errno == EEXIST && (file->flags & O_EXCL) == 0 ? ESTALE : errno};
  const struct stat status = stat_of(opened.get());
  const fuse_entry_param entry = tree.nodes.enter(place.parent, place.name, with_caller_as_owner(status));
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
  // Set O_APPEND anew for each write, because the command may have changed it with fcntl since the open.
  // Clear it when a memory-mapped page is written back, since that must land at its own offset.
  checked(fcntl(handle_of(file), F_SETFL, file->writepage != 0 ? 0 : file->flags & O_APPEND));
  fuse_reply_write(request, static_cast<std::size_t>(checked(pwrite(handle_of(file), data, size, offset))));
}

void on_fallocate(Tree& /*tree*/, fuse_req_t request, fuse_ino_t /*id*/, int mode, off_t offset, off_t length,
                  fuse_file_info* file) {
  fuse_reply_err(request, checked(fallocate(handle_of(file), mode, offset, length)));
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

/// Lists a directory, leaving out the entries that the policy hides. The directory is opened anew for each
/// request: the view has no directory handles, which lets the kernel list a cached directory without
/// contacting the server.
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
        if (known) entry = tree.nodes.enter(node, name, with_caller_as_owner(entry.attr));
      } catch (const SystemError&) {
        // List the entry without a node. A later lookup of the name will report the error.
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
  tree.locks.lock_range(request, id, *file, *range, waits != 0);
}

void on_flock(Tree& tree, fuse_req_t request, fuse_ino_t /*id*/, fuse_file_info* file, int operation) {
  tree.locks.lock_file(request, handle_of(file), operation);
}

}  // namespace

void accept_tmpfile(const fuse_buf& request) {
  // A request starts with its length and its opcode. FUSE_TMPFILE and its reply are laid out as those of
  // FUSE_CREATE, with the name "/".
  constexpr std::uint32_t kCreate = 35;
  constexpr std::uint32_t kTmpfile = 51;
  std::uint32_t& opcode = static_cast<std::uint32_t*>(request.mem)[1];
  if (opcode == kTmpfile) opcode = kCreate;
}

fuse_lowlevel_ops operations() {
  fuse_lowlevel_ops all{};
  // With FUSE_CAP_ATOMIC_O_TRUNC turned off, the kernel sends O_TRUNC as a separate setattr request, and
  // on_setattr checks it against the policy.
  all.init = [](void* /*tree*/, fuse_conn_info* connection) {
    connection->want &= ~unsigned{FUSE_CAP_ATOMIC_O_TRUNC | FUSE_CAP_READDIRPLUS_AUTO | FUSE_CAP_SPLICE_READ |
                                  FUSE_CAP_HANDLE_KILLPRIV};
  };
  // ENOSYS tells the kernel to open directories without asking the server from now on.
  all.opendir = [](fuse_req_t request, fuse_ino_t /*id*/, fuse_file_info* /*file*/) {
    fuse_reply_err(request, ENOSYS);
  };
  all.read = on_read;
  all.unlink = guarded<on_remove<0>>;
  all.rmdir = guarded<on_remove<AT_REMOVEDIR>>;
  all.lookup = guarded<on_lookup, false>;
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
  all.fallocate = guarded<on_fallocate>;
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
