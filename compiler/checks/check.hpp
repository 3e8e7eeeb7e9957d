// The entry points for running the checks on a policy.
//
// Each function that takes `findings` appends the findings that are not there already. If a search runs out
// of budget, the function reports `analysis-limit` and skips the remaining checks.
#pragma once

#include "compiler/files/view.hpp"
#include "compiler/semantics/effective_policy.hpp"
#include "grammar/diagnostics/diagnostic.hpp"

namespace dshc {

struct CheckOptions {
  Values values;
  /// Findings that concern a single system or mode are reported only for these systems and this mode. Without
  /// `mode`, they are reported for every mode.
  Systems systems = kAllSystems;
  std::optional<std::size_t> mode{};
  /// The targets that the policy is being compiled for, which decide whether an `accept ... on` applies.
  TargetIds targets{};
  /// The file system on which the links of the checked effective policies were followed, or null if they were
  /// not. When this is set, the links of the ceilings are followed on the same file system.
  const FileSystem* files = nullptr;
  /// If false, only the checks that can report an error run.
  bool warnings = true;
};

/// Runs every check that needs no machine, in every mode and on every system.
void check_policy(const Policy& policy, const CheckOptions& options, Diagnostics& findings);
/// Repeats the checks of what is allowed, with the values that the parameters have on one machine. The checks
/// for useless rules are not repeated, because a rule that does nothing on this machine may
/// matter on another.
void check_with_values(const Policy& policy, const CheckOptions& options, Diagnostics& findings);
/// Repeats the checks of which paths are allowed on `view`, in which symbolic links have been followed.
void check_on_files(const FileView& view, const CheckOptions& options, Diagnostics& findings);
/// Builds the view of `effective` on `files` and runs check_on_files() on it. If `permissions` is set, also
/// checks the permission bits and hard links of secret files. Returns the view, or nullopt if building it ran
/// out of budget.
std::optional<FileView> checked_view(const EffectivePolicy& effective, const FileSystem& files,
                                     const TargetIds& targets, bool permissions, Diagnostics& findings);
/// Runs only `ceiling-exceeded`, for commands that carry on in spite of other findings.
void check_ceilings(const Policy& policy, const CheckOptions& options, Diagnostics& findings);

/// The `analysis-limit` error for a search that ran out of budget, placed at the pattern to blame if known.
Diagnostic analysis_limit(const Policy& policy, const OutOfBudget& exhausted);

}  // namespace dshc
