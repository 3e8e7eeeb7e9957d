// Trying a sandbox against a policy.
#pragma once

#include "runtime/linux/launcher.hpp"
#include "targets/probes/verdict.hpp"

namespace dshc::runtime {

struct VerifyOptions {
  LaunchOptions launch;
  /// A shell command to which the probe's arguments are appended, in place of dshc's own sandbox.
  std::optional<std::string> launcher{};
  unsigned timeout = 0;
};

/// `findings` gain the gaps of dshc's own sandbox.
probes::Verification verify(const Policy& policy, std::size_t mode, const Values& given,
                            VerifyOptions options, Diagnostics& findings);

}  // namespace dshc::runtime
