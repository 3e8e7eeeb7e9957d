// The manifest for a dedicated sandbox account. docs/targets/windows.md says how one is applied.
#pragma once

#include <cstdint>

#include "targets/target.hpp"

namespace dshc::windows {

struct Ace {
  bool allows;
  std::string_view flags;
  std::uint32_t mask;
  /// Whether it denies writing data or executing.
  [[nodiscard]] bool protects() const { return !allows && (mask & 0x22U) != 0; }
  bool operator==(const Ace&) const = default;
};

struct Entry {
  /// Exact. A literal one names an object; any other is expanded when the manifest is applied.
  Pattern pattern;
  std::vector<Ace> aces{};
  std::vector<const Rule*> rules{};
  /// For a literal entry that is more than a pin, the rights that it states.
  std::optional<std::vector<Axis>> rights{};
  /// A glob's entry applies only to the matches on which the policy allows (for a grant) or does not allow
  /// (for a deny) this axis.
  std::optional<Axis> condition{};
  bool pin_only = false;
};

/// Deepest first.
std::vector<Entry> plan_entries(const EffectivePolicy& effective, Gaps& gaps);
std::string write_manifest(const EffectivePolicy& effective, const std::vector<Entry>& entries,
                           const Gaps& gaps);

/// A PowerShell script that applies, checks and reverts the manifest.
std::string write_script(const std::string& manifest, const Gaps& gaps);
/// The functions of that script, and a statement that puts a JSON document in `$variable`. Both are ASCII.
std::string script_functions();
std::string script_data(std::string_view variable, const std::string& json);

std::string lower(const Request& request, Gaps& gaps);

}  // namespace dshc::windows
