#include "driver/learning/widening.hpp"

#include "compiler/items/endpoint.hpp"
#include "compiler/sets/solver.hpp"

namespace dshc::driver {
namespace {

bool lies_in_any(std::string_view path, const std::vector<std::string>& trees) {
  return std::ranges::any_of(trees, [&](const std::string& tree) { return is_within(path, tree); });
}

/// The topmost paths at which the view allows `axis`.
std::vector<std::string> topmost_with(const FileView& view, Axis axis) {
  return view.root.topmost(
      [&](const FileNode& node) { return node.rights.has(axis) && node.kind != FileKind::kLink; });
}

/// Finds the directories to lay an overlay on. In a user namespace, the kernel refuses one that holds a
/// mount, and cannot write through one beneath a directory that is another user's.
class TreeSearch {
 public:
  TreeSearch(const FileSystem& files, const std::vector<std::string>& writable)
      : files_(files), writable_(writable) {
    for (const Mount& mount : files.host().mounts()) {
      for (std::string_view above = mount.place; above != "/";)
        holding_mounts_.emplace(above = parent_of(above));
    }
  }

  /// Adds `directory`, or else those in it, down to `depth` levels that the user cannot write.
  void add(const std::string& directory, int depth) {
    constexpr std::size_t kMostTrees = 256;
    if (trees_.size() == kMostTrees || belongs_to_kernel(directory) || lies_in_any(directory, writable_) ||
        files_.status(directory).kind != FileKind::kDirectory)
      return;
    const bool holds_mounts = holding_mounts_.contains(directory);
    if (!holds_mounts && files_.host().permits(directory, Permission::kWrite)) {
      trees_.insert(directory);
      return;
    }
    const Listing listing = holds_mounts || depth > 0 ? files_.list(directory) : nullptr;
    if (!listing) return;
    for (const DirectoryEntry& entry : *listing) {
      if (entry.kind == FileKind::kDirectory)
        add(child_of(directory, entry.name), holds_mounts ? depth : depth - 1);
    }
  }

  [[nodiscard]] std::vector<std::string> trees() const { return {trees_.begin(), trees_.end()}; }

 private:
  const FileSystem& files_;
  const std::vector<std::string>& writable_;
  PathSet holding_mounts_{"/"};
  PathSet trees_;
};

}  // namespace

runtime::ThrowawayLayer plan_layer(const FileView& view) {
  constexpr int kDepth = 2;
  runtime::ThrowawayLayer layer{.written_through = topmost_with(view, Axis::kWrite),
                                .read_through = topmost_with(view, Axis::kSocket)};
  TreeSearch search(*view.files, layer.written_through);
  for (const auto& [name, parameter] : view.effective.policy().parameters) {
    const auto directory = parameter.in_path ? view.effective.bound().directory(name) : std::nullopt;
    if (directory) search.add(view.files->real_path("/", *directory), kDepth);
  }
  search.add("/", kDepth);
  layer.trees = search.trees();

  // A socket cannot be reached through an overlay. Where the policy allows those of a whole tree, which would
  // then be read-only, the overlay is the better choice.
  std::erase_if(layer.read_through, [&](const std::string& path) {
    return !lies_in_any(path, layer.trees) || std::ranges::count(layer.trees, path) != 0 ||
           lies_in_any(path, layer.written_through);
  });
  std::erase_if(layer.written_through,
                [&](const std::string& path) { return !lies_in_any(path, layer.trees); });
  return layer;
}

void WidenedPolicy::open_files(const Bans& bans, const runtime::ThrowawayLayer& layer) {
  const auto limits_on = [&](Axis axis) {
    std::vector<Set> limits;
    for (const Ban& ban : bans.on(axis)) {
      if (ban.kind != Ban::Kind::kDeny) limits.push_back(ban.subjects);
    }
    return Set::of(limits);
  };
  const auto beneath_each = [](const std::vector<std::string>& paths) {
    return beneath_any({paths.begin(), paths.end()});
  };
  const Set everything = effective_.everything(Axis::kRead);
  allow(Axis::kRead, everything, limits_on(Axis::kRead));
  if (!is_subset(everything, effective_.allows(Axis::kExec).all()))
    allow(Axis::kExec, everything, limits_on(Axis::kExec));
  // Where the host's own files show, only the user's rules may allow writing.
  allow(Axis::kWrite, beneath_each(layer.trees) | beneath_each({"/dev/full", "/dev/null", "/dev/zero"}),
        limits_on(Axis::kWrite) | beneath_each(layer.written_through) | beneath_each(layer.read_through));
}

void WidenedPolicy::open_network() { allow(Axis::kConnect, every_host(Protocol::kTcp), {}); }

void WidenedPolicy::allow(Axis axis, const Set& patterns, const Set& exceptions) {
  // Every term must belong to a rule with a place in some text, so a built-in rule is copied.
  Rule& rule = rules_.emplace_back(effective_.policy().own_files);
  rule.axis = axis;
  rule.allows = true;
  std::vector<Term> allows(effective_.allows(axis).begin(), effective_.allows(axis).end());
  for (const Set& pattern : patterns.members())
    allows.emplace_back(rule, rule.items.front(), pattern, exceptions);
  effective_.replace_rules(axis, true, std::move(allows));
}

}  // namespace dshc::driver
