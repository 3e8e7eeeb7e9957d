// Running the checks.
#pragma once

#include "compiler/files/view.hpp"
#include "compiler/semantics/effective_policy.hpp"
#include "grammar/diagnostics/diagnostic.hpp"

namespace dshc {

struct CheckOptions {
  Values values;
  /// Findings that hold for one system or mode are limited to these.
  Systems systems = kAllSystems;
  std::optional<std::size_t> mode{};
  /// For `accept ... on`.
  TargetIds targets{};
  /// Set when the effective policies under check have had their links followed on it.
  const FileSystem* files = nullptr;
  /// Without, only the checks that can give an error run.
  bool warnings = true;
};

/// Each adds to `findings` what is not there yet. A question that runs out of budget ends the run with
/// `analysis-limit`.

/// Every check that needs no machine, in every mode and on every system. Returns the effective policies that
/// it has worked out, which lowering can use again.
std::vector<EffectivePolicy> check_policy(const Policy& policy, const CheckOptions& options,
                                          Diagnostics& findings);
/// Again, with a machine's values. What is merely idle on one machine is no fault, so only the checks of
/// what is allowed run.
void check_with_values(const Policy& policy, const CheckOptions& options, Diagnostics& findings);
/// Again, with links followed.
void check_on_files(const FileView& view, const CheckOptions& options, Diagnostics& findings);
/// The same on a view that it makes; with `permissions`, also the modes of secret files. Returns the view
/// that it checked, unless making that ran out of budget.
std::optional<FileView> checked_view(const EffectivePolicy& effective, const FileSystem& files,
                                     const TargetIds& targets, bool permissions, Diagnostics& findings);
/// The ceilings alone, for commands that other findings do not stop.
void check_ceilings(const Policy& policy, const CheckOptions& options, Diagnostics& findings);

Diagnostic analysis_limit(const Policy& policy, const OutOfBudget& exhausted);

}  // namespace dshc
