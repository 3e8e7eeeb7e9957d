// Judging what a probe reported. No failures is not the same as verified.
#pragma once

#include "targets/probes/plan.hpp"

namespace dshc::probes {

struct Report {
  /// For each planned probe, whether it succeeded, if it was reported.
  std::vector<std::optional<bool>> results;
  /// Why the report cannot be trusted; empty if it can.
  std::vector<std::string> faults;
};

/// Reads `NONCE INDEX 1` for a probe that succeeded, `NONCE INDEX 0` for one that did not, then `NONCE end`.
/// Lines without the nonce are a launcher's own, and are passed over.
Report read_report(std::string_view output, const std::string& nonce, std::size_t planned, int status);

struct Verification {
  enum class Outcome { kInconclusive, kFailed, kVerified };
  struct Check {
    Probe probe;
    /// Absent if it was not reported.
    std::optional<bool> succeeded;
  };

  Outcome outcome = Outcome::kInconclusive;
  /// The back end that was tried; nothing for a sandbox that the user's `--launcher` starts.
  std::optional<TargetId> target;
  std::vector<Check> checks;
  /// Why the verdict is not kVerified.
  std::vector<std::string> reasons;
  std::vector<std::string> unprobed;
};

/// `control` is the report of the same probes without a sandbox.
Verification judge(const Plan& plan, std::optional<TargetId> target, const Report& control,
                   const Report& confined);

}  // namespace dshc::probes
