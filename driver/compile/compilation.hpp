// From a resolved policy to one artifact: the pipeline that `compile` and `build` share.
#pragma once

#include "driver/policies/choices.hpp"
#include "targets/lowering.hpp"

namespace dshc::driver {

/// Which artifact to make of a policy.
struct ArtifactRequest {
  TargetId target;
  Choices choices{};
  /// One of the target's formats; by default its first.
  std::optional<std::string> format{};
  /// A directory to read as the file system, instead of the host's own root.
  std::optional<std::string> root{};
  std::optional<unsigned> abi{};
  /// See Request::proxy_port.
  std::optional<unsigned> proxy_port{};
};

struct Compiled {
  Diagnostics findings;
  /// Absent unless the policy passed its checks, and has accepted every gap that would make the artifact
  /// wider.
  std::optional<std::string> artifact;
  /// For the report; see json_verdicts and json_gaps.
  std::vector<Json> verdicts;
  std::vector<Json> gaps;
  std::optional<std::string> mode_name;
  /// Whether the artifact was made from a file system, and is right for that one only.
  bool machine_bound = false;
  /// See Target::slow_start.
  std::optional<std::string> slow_start;
};

/// Throws Failure for an option that the target would ignore or cannot honour.
void require_fitting_options(const Host& host, const ArtifactRequest& request);

/// Checks the policy and lowers it. `process` says where to look for the workspace and the other parameters.
/// If this throws Failure, `result` holds what was found until then.
void compile_policy(const Context& context, const Policy& policy, const ArtifactRequest& request,
                    const ProcessContext& process, Compiled& result);

/// Tells the observer those of a compilation's `findings` that the user should see. `refused` is whether they
/// stop the artifact; even a quiet request then shows its warnings.
void report_findings(const Context& context, const Policy& policy, Diagnostics findings,
                     const Choices& choices, bool refused);

}  // namespace dshc::driver
