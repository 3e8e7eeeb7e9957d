// The probe that `verify` runs inside a sandbox. It tries accesses on decoys, and reports which succeed.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace dshc::runtime {

/// The first argument with which dshc is started as the probe.
inline constexpr const char* kProbeCommand = "__probe";

/// Takes a nonce, then pairs of an action and its argument. Prints `NONCE INDEX 1` for each that succeeds
/// and `NONCE INDEX 0` for each that does not, then `NONCE end`. Returns an exit status.
int run_probe(const std::vector<std::string>& arguments);

}  // namespace dshc::runtime
