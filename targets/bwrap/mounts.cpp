#include <algorithm>

#include "compiler/sets/solver.hpp"
#include "grammar/support/unicode.hpp"
#include "targets/bwrap/bwrap.hpp"

namespace dshc::bwrap {
namespace {

/// What `--dev` provides, apart from links. Its `pts` is a private instance.
constexpr std::array<std::string_view, 7> kOwnDevices{"/dev/null",    "/dev/zero", "/dev/full", "/dev/random",
                                                      "/dev/urandom", "/dev/tty",  "/dev/pts"};
constexpr std::array<std::string_view, 6> kOwnLinks{"/dev/fd",     "/dev/stdin", "/dev/stdout",
                                                    "/dev/stderr", "/dev/ptmx",  "/dev/core"};

enum class Access { kHidden, kReadOnly, kWritable };

Access access_of(const FileNode& node) {
  // Seeing a socket is enough to connect to it, and there is nothing in one to read.
  if (!node.rights.has(node.kind == FileKind::kSocket ? Axis::kSocket : Axis::kRead)) return Access::kHidden;
  return node.rights.has(Axis::kWrite) ? Access::kWritable : Access::kReadOnly;
}

void append(Options& options, const Options& more) {
  options.insert(options.end(), more.begin(), more.end());
}

class Planner {
 public:
  Planner(const FileView& view, const Launch& launch) : view_(view), launch_(launch) {}

  Options run() {
    // /dev and /proc are made anew, so they need a turn even if no rule names them.
    FileNode root = view_.root;
    for (const std::string path : {"/dev", "/proc"}) {
      const auto at = std::ranges::lower_bound(root.children, path, TreeOrder{}, &FileNode::path);
      const FileKind kind = view_.files->status(path).kind;
      const bool mountable = kind == FileKind::kDirectory || access_of(root) == Access::kHidden;
      if (mountable && (at == root.children.end() || at->path != path)) {
        root.children.insert(at, {path, FileKind::kDirectory, Rights(view_.effective, path)});
      }
    }
    choose_links();
    Below all = visit(root, Access::kHidden);
    for (const std::string& link : links_) {
      if (shown_as(parent_of(link)) != Access::kHidden) continue;
      all.mounts.push_back({"--symlink", view_.files->link_text(link), link});
    }
    if (launch_.directory.starts_with('/') && shown_as(launch_.directory) == Access::kHidden)
      all.mounts.push_back({"--dir", launch_.directory});
    if (!launch_.helper.empty()) all.mounts.push_back({"--ro-bind", launch_.helper, kHelperPath});
    // Last, since nothing more can be made inside afterwards. It does not reach nested mounts.
    if (access_of(root) == Access::kHidden) scratch_.emplace_back("/");
    for (const std::string& path : scratch_) all.mounts.push_back({"--remount-ro", path});
    return all.mounts;
  }

 private:
  struct Below {
    Options mounts;
    /// The directories between here and those mounts.
    std::vector<std::string> between;
  };

  /// Links that allows lead through, and the merged /usr's, without which no loader is found.
  void choose_links() {
    PathSet candidates = view_.followed;
    for (const char* path : {"/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32"}) {
      if (view_.files->status(path).kind == FileKind::kLink) candidates.insert(path);
    }
    const Set visible = view_.effective.allowed(Axis::kRead) | view_.effective.allowed(Axis::kSocket);
    for (const std::string& link : candidates) {
      const auto target = view_.files->resolve(link);
      if (target && view_.files->status(target->path).kind != FileKind::kMissing &&
          std::ranges::count(kOwnLinks, link) == 0 && overlap(Set::beneath(target->path), visible)) {
        links_.insert(link);
      }
    }
  }

  [[nodiscard]] Access shown_as(std::string_view path) const {
    for (;; path = parent_of(path)) {
      if (const auto mount = mounted_.find(path); mount != mounted_.end()) return mount->second;
      if (path == "/") return Access::kHidden;
    }
  }

  Below visit_children(const FileNode& node, Access access) {
    Below all;
    for (const FileNode& child : node.children) {
      if (own_dev_ &&
          std::ranges::count(kOwnDevices, child.path) + std::ranges::count(kOwnLinks, child.path) != 0)
        continue;
      // A device that is readable only along with its directory would become writable if it were bound.
      if (child.kind == FileKind::kDevice && access_of(child) == Access::kReadOnly &&
          node.rights.has(Axis::kRead) && access != Access::kWritable) {
        continue;
      }
      const Below below = visit(child, access);
      append(all.mounts, below.mounts);
      all.between.insert(all.between.end(), below.between.begin(), below.between.end());
    }
    return all;
  }

  Below visit(const FileNode& node, Access outer) {
    const Access access = access_of(node);
    if (node.kind == FileKind::kLink) return {};
    if (node.path == "/dev" && access != Access::kWritable &&
        std::ranges::any_of(kOwnDevices, [&](auto device) {
          return view_.effective.allowed(Axis::kRead).contains(device);
        })) {
      return {own_dev(node), {}};
    }
    // Binds are nodev, and the host's /proc is not the sandbox's.
    const bool special = node.kind == FileKind::kDevice || node.path == "/dev" || node.path == "/proc";
    if (access == outer && (!special || access == Access::kHidden)) {
      Below below = visit_children(node, access);
      if (!below.mounts.empty()) below.between.insert(below.between.begin(), node.path);
      return below;
    }
    mounted_[node.path] = access;
    const Below below = visit_children(node, access);
    Options mounts =
        access == Access::kHidden ? mask(node, !below.mounts.empty()) : show(node, access, below.between);
    append(mounts, below.mounts);
    return {mounts, {}};
  }

  Options show(const FileNode& node, Access access, const std::vector<std::string>& between) {
    if (node.path == "/proc") {
      if (access == Access::kReadOnly) scratch_.push_back(node.path);
      return {{"--proc", node.path}};
    }
    const bool devices = is_within(node.path, "/dev") && !is_within(node.path, "/dev/shm");
    if (node.kind == FileKind::kDevice &&
        (access == Access::kWritable || shown_as(parent_of(node.path)) == Access::kHidden)) {
      return {{"--dev-bind", node.path, node.path}};
    }
    if (access == Access::kReadOnly) return {{"--ro-bind", node.path, node.path}};
    const Option bind{devices ? "--dev-bind" : "--bind", node.path, node.path};
    Options mounts{bind};
    // A mount point cannot be renamed, so binding each directory above a protected path pins it. Binding
    // the tree once more hides those mounts again, or every rename across one would fail with EXDEV.
    for (const std::string& pin : between) mounts.push_back({"--bind", pin, pin});
    if (!between.empty()) mounts.push_back(bind);
    return mounts;
  }

  Options mask(const FileNode& node, bool holds_mounts) {
    // On a nodev mount /dev/null cannot be opened, so the file is refused rather than empty.
    if (node.kind != FileKind::kDirectory) return {{"--ro-bind", "/dev/null", node.path}};
    const auto link = links_.lower_bound(node.path);
    const bool passable = holds_mounts || (node.path == "/proc" && !launch_.helper.empty()) ||
                          (!launch_.directory.empty() && is_within(launch_.directory, node.path)) ||
                          (link != links_.end() && is_within(*link, node.path));
    scratch_.push_back(node.path);
    return {{"--perms", passable ? "0111" : "0000"}, {"--tmpfs", node.path}};
  }

  Options own_dev(const FileNode& node) {
    own_dev_ = true;
    mounted_[node.path] = Access::kHidden;
    Options mounts{{"--dev", node.path}};
    for (const std::string_view device : kOwnDevices) {
      if (view_.effective.allowed(Axis::kRead).contains(device)) continue;
      append(mounts,
             mask({std::string(device), device == "/dev/pts" ? FileKind::kDirectory : FileKind::kDevice},
                  false));
    }
    append(mounts, visit_children(node, Access::kHidden).mounts);
    scratch_.push_back(node.path);
    return mounts;
  }

  const FileView& view_;
  const Launch& launch_;
  std::map<std::string, Access, std::less<>> mounted_;
  PathSet links_;
  /// File systems that bwrap makes writable.
  std::vector<std::string> scratch_;
  bool own_dev_ = false;
};

}  // namespace

Options plan_mounts(const FileView& view, const Launch& launch) { return Planner(view, launch).run(); }

Set usable_devices(const EffectivePolicy& effective, const Options& mounts) {
  std::vector<Set> devices;
  devices.reserve(kOwnDevices.size());
  for (const std::string_view device : kOwnDevices) devices.push_back(Set::exactly(device));
  for (const Option& option : mounts) {
    if (option.front() == "--dev-bind") devices.push_back(Set::exactly(option.back()));
  }
  return Set::of(devices) & effective.allowed(Axis::kRead);
}

}  // namespace dshc::bwrap
