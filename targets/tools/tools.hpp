// The settings of other sandboxes. Each writer does its best, and its gaps are found by importing what it
// wrote.
#pragma once

#include "compiler/import/tools/tools.hpp"
#include "compiler/items/endpoint.hpp"
#include "grammar/documents/json.hpp"
#include "targets/target.hpp"

namespace dshc::tools {

enum class Access { kNone, kRead, kWrite };

/// A pattern at which access changes.
struct Boundary {
  Pattern pattern;
  /// The least that holds for what it matches, and the most and the least that hold around that.
  Access access;
  Access most_around;
  Access least_around;
};

/// Parents first. A glob that grants is listed only if all that it covers has the access.
std::vector<Boundary> boundaries(const EffectivePolicy& effective);

struct ToolPath {
  /// "HOME", "WORKSPACE", "TMPDIR", or "" for an absolute path.
  std::string root;
  /// "" or "/a/b".
  std::string rest;
  bool is_glob;
  /// Whether a literal name holds a wildcard's character.
  bool looks_like_glob;
};

/// Throws Failure for any other parameter without a value.
ToolPath tool_path(const EffectivePolicy& effective, const Pattern& pattern);

struct HostRule {
  /// See host_of.
  std::string host;
  Protocol protocol;
  PortRange ports;
  bool allows;
};

/// The patterns of `connect`, exceptions counting as denies. Those that change nothing are left out.
std::vector<HostRule> host_rules(const EffectivePolicy& effective);

/// Reads `artifact` back as `tool` would, and adds a gap for every difference.
void add_gaps(const EffectivePolicy& effective, import::Tool tool, const std::string& artifact, Gaps& gaps);

/// For a tool that opens more than its settings say. add_gaps does this on macOS, where they all do.
void add_baseline_gap(const EffectivePolicy& effective, import::Tool tool, Gaps& gaps);
/// For a tool that hides a directory behind a writable one.
void add_lost_writes_gap(const EffectivePolicy& effective, Gaps& gaps);

/// See Target::is_replaceable.
bool is_replaceable_claude(const Source& existing);
bool is_replaceable_codex(const Source& existing);

std::string lower_srt(const Request& request, Gaps& gaps);
std::string lower_claude(const Request& request, Gaps& gaps);
std::string lower_codex(const Request& request, Gaps& gaps);
std::string lower_mxc(const Request& request, Gaps& gaps);

}  // namespace dshc::tools
