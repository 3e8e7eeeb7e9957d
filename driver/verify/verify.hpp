// `dshc verify`: trying whether a sandbox does what a policy says.
#pragma once

#include "driver/verify/trial.hpp"

namespace dshc::driver {

struct VerifyRequest {
  /// A policy, or with `launcher` also another tool's file.
  std::string path;
  Choices choices{};
  /// See PolicyLoader::load_any.
  std::optional<std::string> from{};
  /// The target may also be one that has a self-test. That takes `emit_script` or `results`.
  SandboxChoice sandbox{};
  /// See TrialSettings.
  std::optional<std::string> launcher{};
  std::optional<unsigned> timeout{};
  /// Whether to make the self-test: a script that probes the target on its own system.
  bool emit_script = false;
  /// The path of what that script printed, to be judged.
  std::optional<std::string> results{};
};

struct VerifyResult {
  /// kYes only if the sandbox was verified, or the script was made, and the policy is not refused.
  Status status = Status::kCannotAnswer;
  /// Inconclusive unless probes were judged.
  probes::Verification verification{};
  std::optional<std::string> script{};
};

/// The observer is told the findings that refuse the policy.
VerifyResult verify(const Context& context, const VerifyRequest& request);

}  // namespace dshc::driver
