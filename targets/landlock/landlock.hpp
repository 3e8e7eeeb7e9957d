#pragma once

#include "targets/landlock/rights.hpp"
#include "targets/target.hpp"

namespace dshc::landlock {

struct PathRule {
  std::string path;
  Mask access;
  bool directory;
};

struct Ruleset {
  unsigned abi = 0;
  Mask handled_files = 0;
  Mask handled_net = 0;
  Mask scoped = 0;
  /// Real, existing paths, in tree order.
  std::vector<PathRule> paths{};
  std::map<unsigned, Mask> ports{};
};

/// Grants for the view's tree, with the gaps that come of Landlock's having no deny rule. `behind_mounts`,
/// denies of reading and writing inside an allow are left to bwrap.
std::vector<PathRule> plan_paths(const FileView& view, Mask handled, bool behind_mounts, Gaps& gaps);

/// In these two, `filtered` is the rights that a launcher enforces in another way if the ABI lacks them.
/// This one fills in `handled_net` and `ports`.
void plan_ports(const EffectivePolicy& effective, Mask filtered, Ruleset& ruleset, Gaps& gaps);
void add_file_holes(const EffectivePolicy& effective, const Ruleset& ruleset, Mask filtered, Gaps& gaps);

std::string write_landlockconfig(const Ruleset& ruleset);
std::string write_landlock_run(const Ruleset& ruleset);

std::string lower(const Request& request, Gaps& gaps);

}  // namespace dshc::landlock
