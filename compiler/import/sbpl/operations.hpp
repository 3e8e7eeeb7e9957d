// Seatbelt's operations, as of macOS 10.15 with the few newer ones that profiles guard with `defined?`.
#pragma once

#include <string>
#include <string_view>

namespace dshc::sbpl {

/// An action that a Seatbelt rule can allow or deny, such as `file-read-data`, or a wildcard for several.
struct Operation {
  std::string_view name;
  /// The more general operation whose rules apply when no rule of this one decides. It is
  /// empty for `default`.
  std::string_view parent;
  /// Whether the operation is allowed unless a rule names it, regardless of the rule for `default`.
  bool allowed_built_in = false;
};

/// Looks up an operation by its name or an alias. Returns null for an unknown name.
const Operation* find_operation(std::string_view name);
/// Whether `general` is `operation`, or one of the more general operations whose rules apply to it.
bool falls_under(const Operation* operation, const Operation* general);
/// Whether an unknown operation belongs to a family that no axis of a policy governs, and so can be
/// tolerated. A probable misspelling of `mach-lookup`, which the `service` axis does govern,
/// is not tolerated.
bool is_of_no_axis(const std::string& operation);

}  // namespace dshc::sbpl
