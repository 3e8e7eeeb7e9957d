// Trying a sandbox on this machine: making decoys, and running the probe on them both unconfined and
// confined.
#pragma once

#include "driver/launch/launch.hpp"
#include "targets/probes/verdict.hpp"

namespace dshc::driver {

struct TrialSettings {
  /// Which of dshc's own sandboxes to try.
  SandboxChoice sandbox{};
  /// Another sandbox to try instead: a shell command, to which the probe's command line is appended.
  std::optional<std::string> launcher{};
  /// Seconds that each run of the probe may take.
  unsigned timeout = 0;
};

/// `given` are the values of the parameters that the decoys do not replace. `findings` gains the gaps of
/// dshc's own sandbox. Throws OutOfBudget.
probes::Verification try_sandbox(const Context& context, const Policy& policy, std::size_t mode,
                                 const Values& given, const TrialSettings& settings, Diagnostics& findings);

}  // namespace dshc::driver
