// From a resolved policy to an artifact, for `compile` and `build`.
#pragma once

#include "cli/arguments/options.hpp"
#include "compiler/files/machine.hpp"
#include "targets/lowering.hpp"

namespace dshc::cli {

struct Compiled {
  Diagnostics findings;
  Lowered lowered;
  /// Kept to the end, since `compile` exits without taking them apart.
  std::vector<EffectivePolicy> effective_policies;
  /// Only with `--report`.
  std::vector<Json> verdicts;
  std::optional<std::string> mode_name;
  bool machine_bound = false;
  /// See bwrap::slow_start.
  std::optional<std::string> slow_start;
};

/// Throws Failure for options that do not go with the target.
void require_fitting_options(const Options& options);

/// If this throws Failure, `result` has what was found until then.
void compile_policy(const Policy& policy, const Options& options, const ProcessContext& here,
                    Compiled& result);

void print_compile_findings(const Policy& policy, const Diagnostics& findings, const Options& options);

/// Throws Failure if the output is a tool's file with settings of the user's own, which writing it would
/// lose.
void require_replaceable(const Options& options);

/// Whether writing the one would replace the other.
bool same_file(const std::string& a, const std::string& b);

}  // namespace dshc::cli
