// Turns a view into bwrap's mount options.
//
// The planner walks the view's tree from the root, and adds a mount wherever a node's access differs from
// what it would inherit: a bind mount to make the node visible, or a mask to hide it. Parents come before
// their children, because a later mount covers earlier mounts beneath it.
#include <algorithm>

#include "compiler/files/git/repository.hpp"
#include "compiler/host/path_text.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/unicode.hpp"
#include "targets/bwrap/bwrap.hpp"

namespace dshc::bwrap {
namespace {

/// The symbolic links that `--dev` creates.
constexpr std::array<std::string_view, 6> kPrivateDevLinks{"/dev/fd",     "/dev/stdin", "/dev/stdout",
                                                           "/dev/stderr", "/dev/ptmx",  "/dev/core"};

void append(Options& options, const Options& more) {
  options.insert(options.end(), more.begin(), more.end());
}

/// Inserts `child` in tree order, unless `parent` has a child with that path.
void add_child_once(FileNode& parent, FileNode child) {
  const auto at = std::ranges::lower_bound(parent.children, child.path, TreeOrder{}, &FileNode::path);
  if (at == parent.children.end() || at->path != child.path) parent.children.insert(at, std::move(child));
}

class Planner {
 public:
  Planner(const FileView& view, const Launch& launch) : view_(view), launch_(launch) {}

  Options run() {
    // bwrap creates /dev and /proc afresh instead of inheriting them from the root mount. Add nodes for them,
    // so that they are visited even if no rule names them.
    FileNode root = view_.root;
    for (const std::string path : {"/dev", "/proc"}) {
      const FileKind kind = view_.files->status(path).kind;
      const bool mountable = kind == FileKind::kDirectory || access_of(root) == Access::kHidden;
      if (mountable) add_child_once(root, {path, FileKind::kDirectory, Rights(view_.effective, path)});
    }
    if (launch_.private_tmp) add_child_once(root, {"/tmp"});
    choose_links();
    choose_stand_ins();
    Subtree all = visit(root, Access::kHidden);
    for (const std::string& link : links_) {
      if (access_under(mounted_, parent_of(link)) != Access::kHidden) continue;
      all.mounts.push_back({"--symlink", view_.files->link_text(link), link});
    }
    for (const std::string& path : stand_ins_) {
      if (access_under(mounted_, path) == Access::kHidden && !mounted_.contains(path))
        all.mounts.push_back({"--dir", path});
    }
    if (!launch_.helper.empty()) all.mounts.push_back({"--ro-bind", launch_.helper, kHelperPath});
    for (const auto& [path, source] : launch_.provided) all.mounts.push_back({"--ro-bind", source, path});
    // The remounts come last, because bwrap cannot create mount points in a read-only file system.
    // `--remount-ro` is not recursive, so the mounts inside keep their own access.
    if (access_of(root) == Access::kHidden) remount_read_only_.emplace_back("/");
    for (const std::string& path : remount_read_only_) all.mounts.push_back({"--remount-ro", path});
    return all.mounts;
  }

 private:
  /// The result of visiting a node and its descendants.
  struct Subtree {
    Options mounts;
    /// The directories that lie on the way down to `mounts` and have no mount themselves. In a writable tree,
    /// make_visible protects them from being renamed.
    std::vector<std::string> between;
  };

  [[nodiscard]] Access access_of(const FileNode& node) const {
    // A visible socket can be connected to and has no contents to read, so the `socket` right, not `read`,
    // decides whether to mount it.
    if (!node.rights.has(node.kind == FileKind::kSocket ? Axis::kSocket : Axis::kRead))
      return Access::kHidden;
    // The broker decides about writing in its trees. A read-only mount there would refuse a write before the
    // broker could see and report it.
    const bool is_brokered = node.kind != FileKind::kDevice && view_.is_brokered(node.path);
    return node.rights.has(Axis::kWrite) || is_brokered ? Access::kWritable : Access::kReadOnly;
  }

  /// Chooses the symbolic links that must exist in the sandbox. The candidates are the links that allow rules
  /// were followed through, and /bin, /lib and the like where they point into /usr, since the dynamic loader
  /// is found through those. A candidate is kept if its target exists and holds something visible.
  void choose_links() {
    PathSet candidates = view_.followed;
    for (const char* path : {"/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32"}) {
      if (view_.files->status(path).kind == FileKind::kLink) candidates.insert(path);
    }
    const Set visible = view_.effective.allowed(Axis::kRead) | view_.effective.allowed(Axis::kSocket);
    for (const std::string& link : candidates) {
      const auto target = view_.files->resolve(link);
      if (target && view_.files->status(target->path).kind != FileKind::kMissing &&
          std::ranges::count(kPrivateDevLinks, link) == 0 && overlap(Set::beneath(target->path), visible)) {
        links_.insert(link);
      }
    }
  }

  /// Chooses the paths that get an empty directory if the mounts hide what is there: Launch::stand_ins, the
  /// working directory, and the `.git` of each linked worktree. Without that `.git`, `git gc` and `git
  /// worktree prune` would take the worktree for deleted, and remove its index.
  void choose_stand_ins() {
    stand_ins_ = launch_.stand_ins;
    if (launch_.directory.starts_with('/')) stand_ins_.push_back(launch_.directory);
    const auto& named = view_.effective.bound().directory("GIT_DIR");
    if (!named) return;
    const std::string git_directory = view_.files->real_path("/", *named);
    if (!view_.effective.allowed(Axis::kWrite).contains(git_directory)) return;
    for (const std::string& top : git::linked_work_trees(*view_.files, git_directory)) {
      if (!belongs_to_kernel(top)) stand_ins_.push_back(child_of(top, ".git"));
    }
  }

  Subtree visit_children(const FileNode& node, Access access) {
    Subtree all;
    for (const FileNode& child : node.children) {
      if (has_private_dev_ && is_in_private_dev(child.path)) continue;
      // Skip a read-only device in a readable directory. A device that can be opened can also be written, so
      // binding it would grant more than the policy does.
      if (child.kind == FileKind::kDevice && access_of(child) == Access::kReadOnly &&
          node.rights.has(Axis::kRead) && access != Access::kWritable) {
        continue;
      }
      const Subtree below = visit(child, access);
      append(all.mounts, below.mounts);
      all.between.insert(all.between.end(), below.between.begin(), below.between.end());
    }
    return all;
  }

  /// Plans the mounts for `node` and its descendants. `outer` is the access that the node inherits if it gets
  /// no mount of its own.
  Subtree visit(const FileNode& node, Access outer) {
    const Access access = access_of(node);
    if (node.kind == FileKind::kLink) return {};
    if (node.path == "/tmp" && launch_.private_tmp) return {mount_private_tmp(node), {}};
    if (node.path == "/dev" && access != Access::kWritable &&
        std::ranges::any_of(kPrivateDevices, [&](auto device) {
          return view_.effective.allowed(Axis::kRead).contains(device);
        })) {
      return {mount_private_dev(node), {}};
    }
    // These nodes need their own mount even where their access equals the parent's. Ordinary bind mounts are
    // nodev, so devices cannot be opened through them, and the host's /proc shows the wrong PID namespace.
    const bool special = node.kind == FileKind::kDevice || node.path == "/dev" || node.path == "/proc";
    if (access == outer && (!special || access == Access::kHidden)) {
      Subtree below = visit_children(node, access);
      // The broker refuses to rename a directory that holds a protected path, so its trees need no pins.
      if (!below.mounts.empty() && !view_.is_brokered(node.path))
        below.between.insert(below.between.begin(), node.path);
      return below;
    }
    mounted_[node.path] = access;
    const Subtree below = visit_children(node, access);
    Options mounts = access == Access::kHidden ? mask(node, !below.mounts.empty())
                                               : make_visible(node, access, below.between);
    append(mounts, below.mounts);
    return {mounts, {}};
  }

  /// The mounts that make `node` visible with `access`. If the node is writable, the directories in `between`
  /// are also pinned, so that the program cannot move a protected path by renaming one of its parents.
  Options make_visible(const FileNode& node, Access access, const std::vector<std::string>& between) {
    if (node.path == "/proc") {
      if (access == Access::kReadOnly) remount_read_only_.push_back(node.path);
      return {{"--proc", node.path}};
    }
    if (node.kind == FileKind::kDevice &&
        (access == Access::kWritable || access_under(mounted_, parent_of(node.path)) == Access::kHidden)) {
      return {{"--dev-bind", node.path, node.path}};
    }
    if (access == Access::kReadOnly) return {{"--ro-bind", node.path, node.path}};
    const Option bind{holds_devices(node.path) ? "--dev-bind" : "--bind", node.path, node.path};
    Options mounts{bind};
    // A mount point cannot be renamed, so bind each of these directories onto itself. Then bind the whole
    // tree again to cover those mounts. The directories stay pinned, but a rename from one to another no
    // longer fails with EXDEV.
    for (const std::string& pin : between) mounts.push_back({"--bind", pin, pin});
    if (!between.empty()) mounts.push_back(bind);
    return mounts;
  }

  /// The mounts that hide `node`. A directory is covered by an empty tmpfs, which can be traversed (mode
  /// 0111) only if something beneath it must stay reachable.
  Options mask(const FileNode& node, bool holds_mounts) {
    // Cover the file with /dev/null. The bind mount is nodev, so opening the file fails instead of
    // giving empty contents.
    if (node.kind != FileKind::kDirectory) return {{"--ro-bind", "/dev/null", node.path}};
    const auto link = links_.lower_bound(node.path);
    const bool passable =
        holds_mounts || (node.path == "/proc" && !launch_.helper.empty()) ||
        std::ranges::any_of(stand_ins_, [&](const auto& path) { return is_within(path, node.path); }) ||
        (link != links_.end() && is_within(*link, node.path));
    remount_read_only_.push_back(node.path);
    return {{"--perms", passable ? "0111" : "0000"}, {"--tmpfs", node.path}};
  }

  /// Mounts bwrap's minimal /dev, masks the devices in it that the policy does not let be read, and adds the
  /// other devices that rules name.
  Options mount_private_dev(const FileNode& node) {
    has_private_dev_ = true;
    mounted_[node.path] = Access::kHidden;
    Options mounts{{"--dev", node.path}};
    for (const std::string_view device : kPrivateDevices) {
      if (view_.effective.allowed(Axis::kRead).contains(device)) continue;
      append(mounts,
             mask({std::string(device), device == "/dev/pts" ? FileKind::kDirectory : FileKind::kDevice},
                  false));
    }
    append(mounts, visit_children(node, Access::kHidden).mounts);
    remount_read_only_.push_back(node.path);
    return mounts;
  }

  /// Mounts an empty /tmp, and in it whatever is visible of the host's. The directories that only lead there
  /// are masked, since they would otherwise be as writable as /tmp.
  Options mount_private_tmp(const FileNode& node) {
    mounted_[node.path] = Access::kHidden;
    Options mounts{{"--perms", "1777"}, {"--tmpfs", node.path}};
    for (const FileNode& child : node.children) {
      const Options below = visit(child, Access::kHidden).mounts;
      if (access_of(child) == Access::kHidden && !below.empty()) append(mounts, mask(child, true));
      append(mounts, below);
    }
    return mounts;
  }

  const FileView& view_;
  const Launch& launch_;
  MountTable mounted_;
  PathSet links_;
  std::vector<std::string> stand_ins_;
  /// The file systems that bwrap creates writable and that must be remounted read-only at the end.
  std::vector<std::string> remount_read_only_;
  bool has_private_dev_ = false;
};

}  // namespace

Access access_under(const MountTable& mounts, std::string_view path) {
  for (;; path = parent_of(path)) {
    if (const auto mount = mounts.find(path); mount != mounts.end()) return mount->second;
    if (path == "/") return Access::kHidden;
  }
}

bool is_in_private_dev(std::string_view path) {
  const auto holds = [&](std::string_view entry) { return is_within(path, entry); };
  return std::ranges::any_of(kPrivateDevices, holds) || std::ranges::any_of(kPrivateDevLinks, holds);
}

Options plan_mounts(const FileView& view, const Launch& launch) { return Planner(view, launch).run(); }

Set usable_devices(const EffectivePolicy& effective, const Options& mounts) {
  std::vector<Set> devices;
  devices.reserve(kPrivateDevices.size());
  for (const std::string_view device : kPrivateDevices) devices.push_back(Set::exactly(device));
  for (const Option& option : mounts) {
    if (option.front() == "--dev-bind") devices.push_back(Set::exactly(option.back()));
  }
  return Set::of(devices) & effective.allowed(Axis::kRead);
}

}  // namespace dshc::bwrap
