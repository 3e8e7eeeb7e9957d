// The `landlock` target, which lowers a policy to a ruleset for Linux's Landlock security module. `dshc run`
// builds its inner layer from the same functions.
#pragma once

#include "targets/landlock/rights.hpp"
#include "targets/target.hpp"

namespace dshc::landlock {

/// Grants `access` on a file, or on a directory and everything beneath it.
struct PathRule {
  std::string path;
  Mask access;
  bool directory;
};

/// A Landlock ruleset. The kernel denies each handled right unless a rule grants it, and leaves rights that
/// are not handled unrestricted.
struct Ruleset {
  unsigned abi = 0;
  Mask handled_files = 0;
  Mask handled_net = 0;
  /// The kinds of IPC that are confined to the sandbox, as bits of kScopes.
  Mask scoped = 0;
  /// Real, existing paths, in tree order; unless the ruleset is `portable`.
  std::vector<PathRule> paths{};
  /// The network rights granted on each port.
  std::map<unsigned, Mask> ports{};
  /// Whether the paths are as symbolic_path() spells them. They may then be missing, links or files.
  bool portable = false;
};

/// The Landlock rights that stand for `rights`.
Mask mask_of(const Rights& rights);

struct PathPlan {
  std::vector<PathRule> rules;
  /// The directories that may be read, and those whose programs may be run, but that get that right only
  /// entry by entry. An entry that is added later gets it only from the broker.
  PathSet split_for_reading;
  PathSet split_for_running;
};

/// Plans the path rules for the view, granting only rights in `handled`, and records the gaps that arise
/// because Landlock has no deny rule. If `behind_mounts` is set, the ruleset is used inside bwrap, whose
/// mounts already enforce the read and write denies within an allowed tree. No rule lets a brokered path be
/// written.
PathPlan plan_paths(const FileView& view, Mask handled, bool behind_mounts, Gaps& gaps);

/// Plans the path rules without seeing a machine's files, from the paths that rules name literally.
std::vector<PathRule> plan_portable_paths(const EffectivePolicy& effective, Mask handled, Gaps& gaps);

/// Fills in `ruleset.handled_net` and `ruleset.ports`, and records the network gaps. `filtered` holds the
/// rights that the launcher enforces with seccomp, which cause no gap if the ABI lacks them.
void plan_ports(const EffectivePolicy& effective, Mask filtered, Ruleset& ruleset, Gaps& gaps);
void add_metadata_gap(const EffectivePolicy& effective, Gaps& gaps);
/// Records the gaps for file operations that Landlock does not control at the ruleset's ABI. `filtered` is as
/// for plan_ports.
void add_file_gaps(const EffectivePolicy& effective, const Ruleset& ruleset, Mask filtered, Gaps& gaps);

/// Writes the ruleset as the JSON of the landlockconfig project.
std::string write_landlockconfig(const Ruleset& ruleset);
/// Writes the path rules as a JSON array of `--ro` and `--rw` options for the landlock-run launcher.
std::string write_landlock_run(const Ruleset& ruleset);

/// Implements Target::lower for the formats `json`, `landlockconfig` and `landlock-run`.
std::string lower(const Request& request, Gaps& gaps);

}  // namespace dshc::landlock
