// Self-tests, which verify the targets for other systems than Linux (Seatbelt and Windows). dshc
// writes a script that runs the probes on the target's system, and later judges that script's output.
#pragma once

#include "targets/probes/verdict.hpp"
#include "targets/target.hpp"

namespace dshc::probes {

struct SelfTest {
  Plan plan;
  TargetId target;
  /// The real programs to run, which are reported apart from the plan's probes; see plan_programs().
  std::vector<Probe> programs{};
  /// A digest of the artifact and the probes. The script prints it with every result, so that results made
  /// for another policy are not mistaken for this one's.
  std::string digest{};
  /// The script, in sh for `seatbelt` and in PowerShell for `windows`. Empty if lowering found an error.
  std::string script{};
};

/// Plans the probes, lowers the policy for `target` and writes the script. Diagnostics from lowering are
/// added to `findings`.
SelfTest make_self_test(const Policy& policy, const Target& target, std::size_t mode, const Values& given,
                        Diagnostics& findings);

/// Judges `results`, the text that the script printed. Results with another digest are inconclusive.
Verification judge_results(const SelfTest& test, const std::string& results);

}  // namespace dshc::probes
