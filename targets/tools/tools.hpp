// The targets that write settings for other sandboxing tools: srt, Claude Code, Codex and mxc. Each writer
// expresses as much of the policy as its format can. The gaps are then found by importing the written
// settings and comparing them with the policy.
#pragma once

#include "compiler/import/tools/tools.hpp"
#include "compiler/items/endpoint.hpp"
#include "grammar/documents/json.hpp"
#include "targets/target.hpp"

namespace dshc::tools {

enum class Access { kNone, kRead, kWrite };

/// A path or glob whose access differs from that of its surroundings, so that the settings must list it.
struct Boundary {
  Pattern pattern;
  /// The access to give the pattern's matches: the least that the policy allows on them.
  Access access;
  /// The most and the least access that the matches might inherit if this boundary were not listed. The two
  /// can differ because the workspace may or may not lie inside the home directory.
  Access most_around;
  Access least_around;
};

/// The boundaries of the policy's read and write access: literal paths first, with parents before children,
/// and then globs. A glob that grants access is listed only if everything that it covers has that access.
std::vector<Boundary> boundaries(const EffectivePolicy& effective);

/// A pattern split into the parts from which each tool's spelling of it is built.
struct ToolPath {
  /// "HOME", "WORKSPACE", "TMPDIR", or "" for an absolute path.
  std::string root;
  /// The part after the root: "" or "/a/b".
  std::string rest;
  bool is_glob;
  /// Whether the literal part of the path contains `*`, `?` or a bracket, which a tool might take
  /// for a wildcard.
  bool looks_like_glob;
};

/// Splits `pattern` into a ToolPath. Throws Failure if it starts at a parameter that has no value, other than
/// HOME, WORKSPACE or TMPDIR.
ToolPath tool_path(const EffectivePolicy& effective, const Pattern& pattern);

/// Whether `boundary`, which is at `path`, grants something in /dev or /proc. A tool that mounts its own
/// needs no such grant.
bool grants_dev_or_proc(const Boundary& boundary, const ToolPath& path);

/// Allows or denies connections to one host pattern on a range of ports.
struct HostRule {
  /// The host as host_of spells it: `*`, a name, `*.name`, or an address block such as `10.0.0.0/8`.
  std::string host;
  Protocol protocol;
  PortRange ports;
  bool allows;

  /// `host` as srt and Codex name it: `localhost` for IPv4's loopback block, and a single address without its
  /// prefix length. Only a larger block still has a slash.
  [[nodiscard]] std::string plain_host() const;
};

/// One rule for each pattern and protocol of the `connect` axis. An allow's exceptions become denies.
/// Duplicates, and allows that are entirely denied, are left out.
std::vector<HostRule> host_rules(const EffectivePolicy& effective);

/// Imports `artifact` as `tool` would read it, and records a gap for every difference from `effective`.
/// Throws Refusal if the artifact cannot be imported.
void add_gaps(const EffectivePolicy& effective, import::Tool tool, const std::string& artifact, Gaps& gaps);

/// Records `implicit-grant` for a tool that opens system files and services beyond what its settings say. On
/// macOS every tool does so, and add_gaps calls this itself.
void add_baseline_gap(const EffectivePolicy& effective, import::Tool tool, Gaps& gaps);
/// Records `implicit-grant` for a tool that hides a directory by mounting an empty writable one over it, so
/// that writes there appear to succeed and are then lost. Does nothing on macOS.
void add_lost_writes_gap(const EffectivePolicy& effective, Gaps& gaps);

/// These implement Target::is_replaceable: whether the existing settings file can be
/// overwritten without loss.
bool is_replaceable_claude(const Source& existing);
bool is_replaceable_codex(const Source& existing);

/// These implement Target::lower for each tool.
std::string lower_srt(const Request& request, Gaps& gaps);
std::string lower_claude(const Request& request, Gaps& gaps);
std::string lower_codex(const Request& request, Gaps& gaps);
std::string lower_mxc(const Request& request, Gaps& gaps);

}  // namespace dshc::tools
