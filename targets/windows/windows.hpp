// The `windows` target, which lowers a policy to a manifest of access-control entries for a dedicated sandbox
// account. docs/targets/windows.md describes how a manifest is applied.
#pragma once

#include <cstdint>

#include "grammar/documents/json.hpp"
#include "targets/target.hpp"

namespace dshc::windows {

/// An access-control entry (ACE) for the sandbox account.
struct Ace {
  bool allows;
  /// The inheritance flags in SDDL notation, such as "OICI".
  std::string_view flags;
  std::uint32_t mask;
  /// Whether it denies writing data or executing.
  [[nodiscard]] bool protects() const { return !allows && (mask & 0x22U) != 0; }
  bool operator==(const Ace&) const = default;
};

/// An entry of the manifest: the ACEs to set on one path, or on each match of a glob.
struct Entry {
  /// The objects to set the ACEs on, not including what is beneath them. A glob is expanded when the
  /// manifest is applied.
  Pattern pattern;
  std::vector<Ace> aces{};
  /// The policy rules that gave rise to this entry.
  std::vector<const Rule*> rules{};
  /// The rights that a literal path ends up with. Not set for a glob, or if pin_only is true.
  std::optional<std::vector<Axis>> rights{};
  /// If set, the glob's entry applies to only some of its matches: an allow ACE to those on which the policy
  /// allows this axis, and a deny ACE to those on which it does not.
  std::optional<Axis> condition{};
  /// Whether the entry only keeps a folder from being renamed or removed.
  bool pin_only = false;
};

/// Plans the manifest's entries, deepest path first, and records the gaps found on the way.
std::vector<Entry> plan_entries(const EffectivePolicy& effective, Gaps& gaps);
std::string write_manifest(const Request& request, const std::vector<Entry>& entries, const Gaps& gaps);

/// The members of the manifest that describe the command's variables.
struct Variables {
  Json environment;
  /// The parameters that `environment` refers to, which get their values at launch.
  Json parameters;
};

/// `binds_workspace` says whether WORKSPACE is one of the manifest's roots.
Variables describe_variables(const Request& request, bool binds_workspace);

/// A PowerShell script that applies, checks and reverts the manifest.
std::string write_script(const std::string& manifest, const Gaps& gaps);
/// The PowerShell function definitions of that script, which the self-test uses too. The text is ASCII.
std::string script_functions();
/// A PowerShell statement, in ASCII, that parses `json` and stores the result in `$variable`. `json` must
/// come from Json::document with `ascii` set.
std::string script_data(std::string_view variable, const std::string& json);

/// Implements Target::lower for the formats `json` and `ps1`.
std::string lower(const Request& request, Gaps& gaps);

}  // namespace dshc::windows
