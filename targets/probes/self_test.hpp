// Verifying a target that dshc cannot start: a script that probes it there, and the judging of its output.
#pragma once

#include "targets/probes/verdict.hpp"
#include "targets/target.hpp"

namespace dshc::probes {

struct SelfTest {
  Plan plan;
  TargetId target;
  /// Of the artifact and the probes. It starts every line of the results, which ties them to this policy.
  std::string digest{};
  /// sh for `seatbelt`, PowerShell for `windows`. Empty if `findings` gained an error.
  std::string script{};
};

SelfTest make_self_test(const Policy& policy, const Target& target, std::size_t mode, const Values& given,
                        Diagnostics& findings);

/// `results` is what the script printed.
Verification judge_results(const SelfTest& test, const std::string& results);

}  // namespace dshc::probes
