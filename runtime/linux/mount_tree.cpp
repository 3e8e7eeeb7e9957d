// The new root is mounted on top of the old one. Absolute paths still start at the old root, where the
// sources of binds are, while mount points are looked up from a descriptor of the new root. No look-up
// follows a link: the plan has real paths, so any link must have been planted since.
#include "runtime/linux/mount_tree.hpp"

#include <sys/stat.h>
#include <sys/syscall.h>

#include "compiler/sets/path.hpp"
#include "grammar/support/text.hpp"
#include "runtime/linux/mount_calls.hpp"
#include "runtime/platform/linux/open_file.hpp"
#include "runtime/platform/posix/system_calls.hpp"

namespace dshc::runtime {
namespace {

Descriptor new_proc() { return new_file_system("proc", kPlainMount | MOUNT_ATTR_NOEXEC); }

/// Methods throw SystemError.
class MountTree {
 public:
  MountTree() {
    const Descriptor old_root = find_place(AT_FDCWD, "/");
    root_ = new_tmpfs();
    move_mount_to(root_, old_root);
    keep_out_of_binds(root_);
  }

  void apply(const bwrap::Option& option) {
    const std::string& name = option.front();
    const std::string& path = option.back();
    if (name == "--bind") return bind(option.at(1), path, kPlainMount);
    if (name == "--ro-bind") return bind(option.at(1), path, kPlainMount | MOUNT_ATTR_RDONLY);
    if (name == "--dev-bind") return bind(option.at(1), path, MOUNT_ATTR_NOSUID);
    if (name == "--tmpfs") return attach(new_tmpfs(), path, true);
    if (name == "--proc") return attach(new_proc(), path, true);
    if (name == "--dev") return mount_devices(path);
    if (name == "--symlink") return make_link(option.at(1), path);
    if (name == "--remount-ro") return make_read_only(path);
    if (name == "--perms") {
      next_mode_ = option.at(1);
    } else if (name == "--dir") {
      place(path, true);
    } else {
      throw Failure(sformat("cannot mount `{}`: dshc's own mounts have no `{}`", path, name));
    }
  }

  /// Covers the parts of a writable /proc that a process could change just by being user 0, as bwrap does.
  void protect_kernel_settings() {
    for (const char* path : {"/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus"}) {
      if (const Descriptor part = inside(path))
        attach(copy_of_tree(part, kPlainMount | MOUNT_ATTR_RDONLY), path, false);
    }
  }

  void enter() const {
    checked(fchdir(root_.get()));
    checked(syscall(SYS_pivot_root, ".", "."));
    // That leaves the old root on top of the new one, where `/..` leads to it, along with any root that a
    // bind of `/` has covered.
    constexpr int kDetach = 2;
    while (!open_file(AT_FDCWD, "/..", O_PATH, RESOLVE_NO_XDEV))
      checked(errno == EXDEV ? syscall(SYS_umount2, ".", kDetach) : -1);
    checked(chdir("/"));
  }

 private:
  /// Makes `mount` unbindable. A recursive bind of the old root would otherwise include a copy of the new
  /// one.
  static void keep_out_of_binds(const Descriptor& mount) { change_mount(mount, {0, 0, MS_UNBINDABLE, 0}); }

  Descriptor new_tmpfs() {
    Descriptor mount =
        new_file_system("tmpfs", kPlainMount, {{"mode", std::exchange(next_mode_, "0755").c_str()}});
    own_devices_.insert(stat_of(mount.get()).st_dev);
    return mount;
  }

  [[nodiscard]] Descriptor inside(std::string_view path) const {
    return find_place(root_.get(), "." + std::string(path));
  }

  /// The directory in which to make `path`. Empty unless it is on one of the sandbox's own file systems.
  Descriptor own_parent(std::string_view path) {
    Descriptor parent = place(parent_of(path), true);
    return parent && own_devices_.contains(stat_of(parent.get()).st_dev) ? std::move(parent) : Descriptor();
  }

  /// Opens `path` in the new tree, and first makes it if need be. Empty if it would have to be made on the
  /// host.
  Descriptor place(std::string_view path, bool is_directory) {
    if (Descriptor existing = inside(path)) return existing;
    const Descriptor parent = own_parent(path);
    if (!parent) return Descriptor();
    const std::string name(name_of(path));
    checked(is_directory ? mkdirat(parent.get(), name.c_str(), 0755)
                         : mknodat(parent.get(), name.c_str(), S_IFREG | 0444, 0));
    return find_place(parent.get(), name);
  }

  void attach(Descriptor mount, const std::string& path, bool is_directory) {
    const Descriptor target = place(path, is_directory);
    if (!target) return;
    move_mount_to(mount, target);
    if (path == "/") root_ = std::move(mount);
  }

  void bind(const std::string& source, const std::string& path, std::uint64_t attributes) {
    if (const Descriptor file = find_place(AT_FDCWD, source))
      attach(copy_of_tree(file, attributes), path, S_ISDIR(stat_of(file.get()).st_mode));
  }

  void make_link(const std::string& text, const std::string& path) {
    if (const Descriptor parent = own_parent(path))
      checked(symlinkat(text.c_str(), parent.get(), std::string(name_of(path)).c_str()));
  }

  void make_read_only(const std::string& path) const {
    if (const Descriptor mount = inside(path)) change_mount(mount, {MOUNT_ATTR_RDONLY, 0, 0, 0});
  }

  /// What bwrap's `--dev` makes.
  void mount_devices(const std::string& path) {
    attach(new_tmpfs(), path, true);
    for (const char* name : {"null", "zero", "full", "random", "urandom", "tty"})
      bind(child_of("/dev", name), child_of(path, name), MOUNT_ATTR_NOSUID);
    for (const auto& [name, text] : {std::pair{"stdin", "/proc/self/fd/0"},
                                     {"stdout", "/proc/self/fd/1"},
                                     {"stderr", "/proc/self/fd/2"},
                                     {"fd", "/proc/self/fd"},
                                     {"core", "/proc/kcore"},
                                     {"ptmx", "pts/ptmx"}})
      make_link(text, child_of(path, name));
    place(child_of(path, "shm"), true);
    attach(new_file_system("devpts", MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC,
                           {{"ptmxmode", "0666"}, {"mode", "620"}}),
           child_of(path, "pts"), true);
    // The caller's terminal needs a name inside, or ttyname() fails.
    if (const char* terminal = ttyname(STDOUT_FILENO))
      bind(terminal, child_of(path, "console"), MOUNT_ATTR_NOSUID);
  }

  Descriptor root_;
  /// The permission bits of the next tmpfs, in octal.
  std::string next_mode_ = "0755";
  std::set<dev_t> own_devices_;
};

}  // namespace

void keep_mounts_private() {
  must(syscall(SYS_mount, nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr), "change the mount namespace");
}

Descriptor enter_mounts(const bwrap::Options& options) {
  const auto has = [&](const bwrap::Option& option) { return std::ranges::count(options, option) != 0; };
  Descriptor proc;
  const bwrap::Option* current = nullptr;
  const mode_t callers_mask = umask(0);
  try {
    MountTree tree;
    for (const bwrap::Option& option : options) tree.apply(*(current = &option));
    current = nullptr;
    // The kernel gives out a new /proc only while the host's is still mounted.
    if (!has({"--proc", "/proc"})) proc = new_proc();
    if (has({"--proc", "/proc"}) && !has({"--remount-ro", "/proc"})) tree.protect_kernel_settings();
    tree.enter();
  } catch (const SystemError& error) {
    throw Failure(current != nullptr ? sformat("cannot mount `{}`: {}", current->back(), error.message())
                                     : "cannot make a new root: " + error.message());
  }
  umask(callers_mask);
  return proc;
}

}  // namespace dshc::runtime
