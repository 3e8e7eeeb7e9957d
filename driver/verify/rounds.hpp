// The rounds of `verify`: launches of the probe with the decoys in different states.
#pragma once

#include "runtime/launch/decoys.hpp"

namespace dshc::driver {

/// One launch of the probe, and what is done to the decoys around it.
struct Round {
  std::vector<probes::Probe> probes;
  std::function<void()> before_launch = [] {};
  /// Called when the sandbox has been set up, and the probe has not started yet.
  std::function<void()> after_launch = [] {};
};

/// For a sandbox that decides by name: three more rounds, which try the denied files among `planned` when
/// they are made after launch, when they are saved by rename after launch, and when they are missing.
std::vector<Round> late_rounds(const std::vector<probes::Probe>& planned, runtime::Decoys& decoys);

}  // namespace dshc::driver
