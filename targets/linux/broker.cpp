#include "targets/linux/broker.hpp"

#include "targets/common/file_gaps.hpp"
#include "targets/linux/private_tmp.hpp"

namespace dshc::layers {
namespace {

/// The denied paths that the policy has given up by accepting a gap, and that are therefore writable: with
/// `creatable-path` those that do not exist at launch, and with `nested-deny` all. dshc's own files stay
/// protected.
Set lifted_denies(const FileView& view, bool with_mounts, const Gaps& gaps) {
  const EffectivePolicy& effective = view.effective;
  Set lifted;
  if (const Set creatable = gaps.accepted(Code::kCreatablePath).paths(); !creatable.is_nothing())
    lifted = creatable & granted_by_nodes(view, Axis::kWrite);
  if (!with_mounts) lifted = lifted | (gaps.accepted(Code::kNestedDeny).paths() & view.brokered_paths());
  for (const Term& deny : effective.denies(Axis::kWrite)) {
    if (deny.rule == &effective.policy().own_files) lifted = lifted - deny.set;
  }
  return lifted;
}

/// An equal set, without the subtracted patterns that cannot overlap what they are subtracted from. That
/// drops most of the standard denies, which matters because the set is sent to the sandbox and tested there
/// at each call.
Set simplified(const Set& set) {
  if (set.kind() != Set::Kind::kDifference && set.kind() != Set::Kind::kIntersection) return set;
  const Set first = simplified(set.operands()[0]);
  if (set.kind() == Set::Kind::kIntersection) return first & simplified(set.operands()[1]);
  std::vector<std::string_view> bases;
  first.for_each_pattern([&](const Pattern& pattern, bool adds) {
    if (adds) bases.emplace_back(pattern.base());
  });
  const PathIndex index(bases);
  std::vector<Set> subtracted = set.operands()[1].members();
  std::erase_if(subtracted, [&](const Set& member) { return index.related(member.base()).empty(); });
  return first - Set::of(subtracted);
}

/// Those of `directories` that lie beneath no other.
PathSet topmost_of(const PathSet& directories) {
  PathSet tops;
  for (const std::string& path : directories) {
    if (tops.empty() || !is_within(path, *tops.rbegin())) tops.insert(path);
  }
  return tops;
}

/// The trees in which the broker makes up for the `split` directories, which Landlock grants entry by entry.
PathSet trees_holding(PathSet split) {
  std::erase_if(split, is_kernel_interface);
  return topmost_of(split);
}

/// See Broker::spare_directories.
std::vector<std::string> spare_directories(const FileView& view, const PathSet& split) {
  std::vector<std::string> directories;
  std::set<std::uint64_t> devices;
  for (const std::string& path : split) {
    if (view.effective.allowed(Axis::kWrite).contains(path) &&
        devices.insert(view.files->status(path).inode.first).second)
      directories.push_back(path);
  }
  return directories;
}

}  // namespace

bool Permissions::allow(Axis axis, const std::string& path) const {
  if (axis == Axis::kWrite) return writable.contains(path) && !unwritable_in_any_case.contains(path);
  if (axis == Axis::kSocket) return connectable.contains(path);
  return (axis == Axis::kRead ? readable : runnable).contains(path);
}

Permissions permissions_of(const FileView& view) {
  const EffectivePolicy& effective = view.effective;
  Permissions permissions{
      simplified(effective.allowed(Axis::kRead)), simplified(effective.allowed(Axis::kWrite)),
      simplified(effective.allowed(Axis::kExec)), simplified(effective.allowed(Axis::kSocket))};
  for (const auto& [link, target] : view.relaying_links) {
    if (!permissions.writable.contains(target)) permissions.pinned_links.push_back(link);
  }
  PathSet starts;
  for (const Term& allow : effective.allows(Axis::kWrite)) starts.emplace(allow.head.base());
  std::ranges::copy(topmost_of(starts), std::back_inserter(permissions.tops));
  if (const auto& workspace = effective.bound().directory("WORKSPACE"))
    permissions.tops.push_back(*workspace);
  return permissions;
}

Watch watch_beyond(const FileView& baseline) {
  Watch watch{permissions_of(baseline), true};
  // An allow of a path that is missing at launch grants nothing.
  Set& writable = watch.unremarkable.writable;
  writable = writable & granted_by_nodes(baseline, Axis::kWrite);
  const std::string& temporary = baseline.effective.bound().directory("TMPDIR").value();
  const Set scratch = Set::beneath(baseline.files->real_path("/", temporary)) |
                      (has_private_tmp(baseline) ? plan_private_tmp(baseline).paths : Set());
  watch.lasting = writable - scratch;
  watch.usual = writable | scratch;
  return watch;
}

Broker plan_broker(const FileView& view, const landlock::PathPlan& paths, const BrokerSetting& setting,
                   const Gaps& gaps) {
  const PathSet read_trees = trees_holding(paths.split_for_reading);
  Broker broker{.permissions = permissions_of(view),
                .writes = view.brokered_paths() | (setting.brokers_tmp ? setting.private_tmp : Set()),
                .reads = within_reach_of_broker(read_trees),
                .runs = within_reach_of_broker(trees_holding(paths.split_for_running)),
                .private_tmp = setting.private_tmp,
                .spare_directories = spare_directories(view, paths.split_for_running)};

  Permissions& permissions = broker.permissions;
  const Set more = lifted_denies(view, setting.with_mounts, gaps) | setting.private_tmp;
  permissions.readable = permissions.readable | more;
  permissions.writable = permissions.writable | more;
  permissions.unwritable_in_any_case =
      (beneath_any(view.ignoring_case) - permissions.writable).with_folding(Folding::kCaseAndForm);

  // The broker's own layer leaves the rights to run and to connect unhandled. Those may differ within a tree,
  // and Landlock refuses a move by which a file would gain a handled right.
  const landlock::Mask handled =
      landlock::known_to(landlock::kFileRights, setting.abi) & (landlock::kRead | landlock::kWrite);
  broker.ruleset = {setting.abi, handled, 0, 0, paths.rules};
  for (const std::string& tree : read_trees) broker.ruleset.paths.push_back({tree, landlock::kRead, true});
  for (const std::string& tree : view.brokered) broker.ruleset.paths.push_back({tree, handled, true});
  if (setting.brokers_tmp) broker.ruleset.paths.push_back({"/tmp", handled, true});
  return broker;
}

}  // namespace dshc::layers
