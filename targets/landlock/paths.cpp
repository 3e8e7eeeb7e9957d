// A Landlock grant on a directory reaches everything beneath it, and nothing takes it back. So a directory
// gets only the rights that its whole subtree has, and what it loses that way goes to its entries one by one.
#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "targets/common/file_gaps.hpp"
#include "targets/landlock/landlock.hpp"

namespace dshc::landlock {
namespace {

constexpr std::array<std::pair<Axis, Mask>, 4> kMasks{
    {{Axis::kRead, kRead}, {Axis::kWrite, kWrite}, {Axis::kExec, kExecute}, {Axis::kSocket, kResolveUnix}}};

Mask mask_of(const Rights& rights) {
  Mask mask = 0;
  for (const auto& [axis, bits] : kMasks) mask |= rights.has(axis) ? bits : 0;
  return mask;
}

/// Rights of a parent that say nothing about an entry of this kind. Those that would let it be replaced
/// always do, and a missing name is kept from being made.
Mask irrelevant_to(FileKind kind) {
  if (kind == FileKind::kDirectory) return 0;
  return kind == FileKind::kLink ? ~kWrite : kReadDir;
}

class Planner {
 public:
  Planner(const FileView& view, Mask handled, bool behind_mounts, Gaps& gaps)
      : view_(view), handled_(handled), behind_mounts_(behind_mounts), gaps_(gaps) {}

  std::vector<PathRule> run() {
    settle(view_.root, 0);
    grant(view_.root, 0);
    std::ranges::sort(rules_, TreeOrder{}, &PathRule::path);
    for (const auto& [axis, bits] : kMasks) {
      if (behind_mounts_ && (bits & (kRead | kWrite)) != 0) continue;
      std::vector<Set> trees;
      for (const PathRule& rule : rules_) {
        if (rule.directory && (rule.access & bits) != 0) trees.push_back(Set::beneath(rule.path));
      }
      const Set open = Set::of(trees) - Set::of(dropped_) - view_.served_paths();
      add_late_paths(view_.effective, axis, open, gaps_);
      if (axis == Axis::kRead || axis == Axis::kWrite) add_process_files(view_.effective, axis, open, gaps_);
    }
    return std::move(rules_);
  }

 private:
  struct Settled {
    Mask own;
    /// What the node and everything beneath it have in common.
    Mask common;
  };

  /// No `accept` opens the policy's files or the audit log.
  [[nodiscard]] bool holds_own_files(const std::string& path) const {
    return std::ranges::any_of(view_.effective.denies(Axis::kWrite), [&](const Term& term) {
      return term.rule == &view_.effective.policy().own_files && is_within(term.head.pattern().base(), path);
    });
  }

  /// The rights of `path`, raised to its parent's where the policy accepts `nested-deny`. Reports the gap
  /// that a difference between the two comes to.
  Mask reconcile(const std::string& path, FileKind kind, Mask own, Mask parent) {
    // A mount enforces the difference: a read-only one in writing, a mask in everything. But neither stops
    // writing to a device.
    const bool masked = (own & (kind == FileKind::kSocket ? kResolveUnix : kReadFile)) == 0;
    if (behind_mounts_ && kind != FileKind::kDevice)
      own |= parent & (masked && (parent & kReadFile) != 0 ? ~Mask{0} : kRead | kWrite);
    const Mask lacking = parent & ~own & ~irrelevant_to(kind);
    if (lacking == 0) return own;
    const Axis axis =
        std::ranges::find_if(kMasks, [&](const auto& m) { return (m.second & lacking) != 0; })->first;
    const Term* cause = view_.effective.restricting(axis, path);
    const Set subjects = Set::beneath(path) - view_.effective.allowed(axis);
    if (cause != nullptr && gaps_.accepts(Code::kNestedDeny, subjects, axis) && !holds_own_files(path)) {
      gaps_.add(Code::kNestedDeny, cause, axis, subjects, sformat("the deny on `{}` is dropped", path));
      dropped_.push_back(Set::beneath(path));
      return own | parent;
    }
    gaps_.add(Code::kSplitDirectory, cause, axis, cause == nullptr ? Set::beneath(path) : subjects,
              sformat("to protect `{}`, the directories above it are granted entry by entry, so {}", path,
                      (lacking & kWrite) != 0 ? "nothing can be created, renamed or removed in them"
                                              : "entries added later get no rights"));
    return own;
  }

  Mask settle(const FileNode& node, Mask parent) {
    const Mask own = reconcile(node.path, node.kind, mask_of(node.rights) & handled_, parent);
    Mask common = own;
    for (const FileNode& child : node.children) common &= settle(child, own) | irrelevant_to(child.kind);
    for (const std::string& path : node.missing) {
      const Mask rights = mask_of(Rights(view_.effective, path)) & handled_;
      common &= reconcile(path, FileKind::kMissing, rights, own) | irrelevant_to(FileKind::kMissing);
    }
    settled_[&node] = {own, common};
    // A rule sticks to the inode, so a grant on one name of a file is a grant on all of them.
    if (const FileStatus& status = view_.files->status(node.path);
        node.kind == FileKind::kFile && status.links > 1) {
      linked_.try_emplace(status.inode, own).first->second &= own;
    }
    return common;
  }

  void add_rule(const std::string& path, FileKind kind, Mask access, Mask inherited) {
    if (kind == FileKind::kLink) return;
    if (kind != FileKind::kDirectory) access &= kValidOnFiles;
    if (kind == FileKind::kFile && !linked_.empty()) {
      if (const auto twin = linked_.find(view_.files->status(path).inode); twin != linked_.end())
        access &= twin->second;
    }
    if ((access & ~inherited) != 0) rules_.push_back({path, access, kind == FileKind::kDirectory});
  }

  void grant(const FileNode& node, Mask inherited) {
    const auto [own, common] = settled_.at(&node);

    add_rule(node.path, node.kind, common, inherited);
    for (const FileNode& child : node.children) grant(child, inherited | common);
    const Listing listing = own != common ? view_.files->list(node.path) : nullptr;
    if (!listing) return;
    for (const DirectoryEntry& entry : *listing) {
      const std::string path = child_of(node.path, entry.name);
      // An entry that JSON cannot name, or that a loader could not open, is left without rights.
      if (std::ranges::binary_search(node.children, path, TreeOrder{}, &FileNode::path) || !is_utf8(path) ||
          view_.files->status(path).kind != entry.kind) {
        continue;
      }
      add_rule(path, entry.kind, own, inherited | common);
    }
  }

  const FileView& view_;
  Mask handled_;
  bool behind_mounts_;
  Gaps& gaps_;
  std::unordered_map<const FileNode*, Settled> settled_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, Mask> linked_;
  std::vector<Set> dropped_;
  std::vector<PathRule> rules_;
};

}  // namespace

std::vector<PathRule> plan_paths(const FileView& view, Mask handled, bool behind_mounts, Gaps& gaps) {
  return Planner(view, handled, behind_mounts, gaps).run();
}

}  // namespace dshc::landlock
