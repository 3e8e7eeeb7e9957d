// Turns a view into Landlock path rules.
//
// A Landlock rule on a directory applies to everything beneath it, and no other rule can take the right away
// again. A directory is therefore granted only the rights that its whole subtree has in common, and the
// rights that it loses this way are granted to its entries one by one. The planner makes two passes:
// compute_rights finds the common rights from the bottom up, and grant writes the rules from the top down.
#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "targets/common/file_gaps.hpp"
#include "targets/common/portable.hpp"
#include "targets/landlock/landlock.hpp"

namespace dshc::landlock {
namespace {

constexpr std::array<std::pair<Axis, Mask>, 4> kMasks{
    {{Axis::kRead, kRead}, {Axis::kWrite, kWrite}, {Axis::kExec, kExecute}, {Axis::kSocket, kResolveUnix}}};

/// The rights that a directory can keep even if an entry of this kind lacks them. Listing does not apply to
/// anything but a directory, and only writing applies to a symbolic link. Write rights always matter, because
/// they would let the program replace the entry, or create it if it is missing.
Mask irrelevant_to(FileKind kind) {
  if (kind == FileKind::kDirectory) return 0;
  return kind == FileKind::kLink ? ~kWrite : kReadDir;
}

class Planner {
 public:
  Planner(const FileView& view, Mask handled, bool behind_mounts, Gaps& gaps)
      : view_(view), handled_(handled), behind_mounts_(behind_mounts), gaps_(gaps) {}

  PathPlan run() {
    compute_rights(view_.root, 0);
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
    return {std::move(rules_), std::move(split_for_reading_), std::move(split_for_running_)};
  }

 private:
  struct NodeRights {
    /// The rights that the node itself should have.
    Mask own;
    /// The rights that the node and everything beneath it have in common.
    Mask common;
  };

  [[nodiscard]] Mask kernel_rights(const std::string& path, const Rights& rights) const {
    return mask_of(rights) & handled_ & ~(view_.is_brokered(path) ? kWrite : 0);
  }

  /// Whether `path` is or contains a policy file or the audit log. The deny on those files is kept even if
  /// the policy accepts `nested-deny`.
  [[nodiscard]] bool holds_own_files(const std::string& path) const {
    return std::ranges::any_of(view_.effective.denies(Axis::kWrite), [&](const Term& term) {
      return term.rule == &view_.effective.policy().own_files && is_within(term.head.pattern().base(), path);
    });
  }

  /// Returns the rights to plan for `path`, given its `own` rights and those of its `parent`. If the path
  /// lacks a right that the parent has, there are two outcomes. Where the policy accepts `nested-deny`, the
  /// deny is dropped and the path gets the parent's rights too. Otherwise it keeps its own, and
  /// `split-directory` is recorded unless the broker makes up for the split.
  Mask reconcile(const std::string& path, FileKind kind, Mask own, Mask parent) {
    // Inside bwrap, the path can keep the parent's rights that a mount already takes away: a read-only mount
    // blocks writing, and a mask blocks everything. Devices are the exception, because a read-only mount does
    // not stop writes to them.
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
    if (view_.has_broker && (lacking & ~(kRead | kExecute)) == 0 && !belongs_to_kernel(path)) return own;
    gaps_.add(Code::kSplitDirectory, cause, axis, cause == nullptr ? Set::beneath(path) : subjects,
              sformat("to protect `{}`, the directories above it are granted entry by entry, so {}", path,
                      (lacking & kWrite) != 0 ? "nothing can be created, renamed or removed in them"
                                              : "entries added later get no rights"));
    return own;
  }

  /// Fills in node_rights_ for `node` and its descendants, and returns the rights that they have in common.
  Mask compute_rights(const FileNode& node, Mask parent) {
    const Mask own = reconcile(node.path, node.kind, kernel_rights(node.path, node.rights), parent);
    Mask common = own;
    for (const FileNode& child : node.children)
      common &= compute_rights(child, own) | irrelevant_to(child.kind);
    for (const std::string& path : node.missing) {
      const Mask rights = kernel_rights(path, Rights(view_.effective, path));
      common &= reconcile(path, FileKind::kMissing, rights, own) | irrelevant_to(FileKind::kMissing);
    }
    node_rights_[&node] = {own, common};
    // Landlock attaches a rule to the inode, so granting one hard link grants them all. Keep only the rights
    // that every link in the view has.
    if (const FileStatus& status = view_.files->status(node.path);
        node.kind == FileKind::kFile && status.links > 1) {
      hard_link_rights_.try_emplace(status.inode, own).first->second &= own;
    }
    return common;
  }

  /// Adds a rule for `path`, unless the rights `inherited` from rules above it already include `access`.
  void add_rule(const std::string& path, FileKind kind, Mask access, Mask inherited) {
    if (kind == FileKind::kLink) return;
    if (kind != FileKind::kDirectory) access &= kValidOnFiles;
    if (kind == FileKind::kFile && !hard_link_rights_.empty()) {
      if (const auto shared = hard_link_rights_.find(view_.files->status(path).inode);
          shared != hard_link_rights_.end())
        access &= shared->second;
    }
    if ((access & ~inherited) != 0) rules_.push_back({path, access, kind == FileKind::kDirectory});
  }

  /// Adds the rules for `node` and its descendants. If a directory has rights that its subtree does not
  /// share, each entry that is not a node itself gets a rule with the directory's full rights.
  void grant(const FileNode& node, Mask inherited) {
    const auto [own, common] = node_rights_.at(&node);
    if ((own & ~common & kRead) != 0) split_for_reading_.insert(node.path);
    if ((own & ~common & kExecute) != 0) split_for_running_.insert(node.path);
    add_rule(node.path, node.kind, common, inherited);
    for (const FileNode& child : node.children) grant(child, inherited | common);
    const Listing listing = own != common ? view_.files->list(node.path) : nullptr;
    if (!listing) return;
    for (const DirectoryEntry& entry : *listing) {
      const std::string path = child_of(node.path, entry.name);
      // Skip the entries that are nodes, which were handled above. Also skip, and so leave without these
      // rights, an entry whose name JSON cannot hold or that a loader could not open.
      if (node.child(path) != nullptr || !is_utf8(path) || view_.files->status(path).kind != entry.kind) {
        continue;
      }
      add_rule(path, entry.kind, own, inherited | common);
    }
  }

  const FileView& view_;
  Mask handled_;
  bool behind_mounts_;
  Gaps& gaps_;
  std::unordered_map<const FileNode*, NodeRights> node_rights_;
  /// For each file with several hard links, by inode, the rights that those links have in common.
  std::map<std::pair<std::uint64_t, std::uint64_t>, Mask> hard_link_rights_;
  /// The subtrees whose denies were dropped because the policy accepts `nested-deny`.
  std::vector<Set> dropped_;
  std::vector<PathRule> rules_;
  PathSet split_for_reading_;
  PathSet split_for_running_;
};

}  // namespace

Mask mask_of(const Rights& rights) {
  Mask mask = 0;
  for (const auto& [axis, bits] : kMasks) mask |= rights.has(axis) ? bits : 0;
  return mask;
}

PathPlan plan_paths(const FileView& view, Mask handled, bool behind_mounts, Gaps& gaps) {
  return Planner(view, handled, behind_mounts, gaps).run();
}

std::vector<PathRule> plan_portable_paths(const EffectivePolicy& effective, Mask handled, Gaps& gaps) {
  std::vector<PathRule> rules;
  std::map<std::string, Mask, std::less<>> granted;
  std::map<Axis, std::vector<Step>> steps;
  for (const auto& [path, rights] : named_paths(effective)) {
    // The processes in /proc are not the ones that the loader would see.
    if (is_within(path, "/proc/self") || is_within(path, "/proc/thread-self")) continue;
    const Mask access = mask_of(rights) & handled;
    Mask inherited = 0;
    for (std::string_view above = path; above != "/";) {
      above = parent_of(above);
      if (const auto rule = granted.find(above); rule != granted.end()) inherited |= rule->second;
    }
    if ((access & ~inherited) == 0) continue;
    granted[path] = access;
    rules.push_back({symbolic_path(effective.bound(), path), access, true});
    for (const auto& [axis, bits] : kMasks) {
      if ((access & bits) != 0) steps[axis].push_back({path, true});
    }
  }
  for (const auto& [axis, bits] : kMasks) {
    if ((handled & bits) != 0) add_portable_gaps(effective, axis, steps[axis], gaps);
  }
  return rules;
}

}  // namespace dshc::landlock
