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
  /// Whether the artifact must depend on the policy alone. Only a target that needs files has another kind.
  bool portable = false;

  [[nodiscard]] bool reads_files() const { return target_of(target).needs_files && !portable; }
  /// Equal for two requests that give the same artifact of one policy.
  [[nodiscard]] auto key() const {
    return std::tuple(target, choices.values, choices.mode, choices.os, choices.strict, format, root, abi,
                      proxy_port, portable);
  }
};

struct Compiled {
  Diagnostics findings;
  /// Absent unless the policy passed its checks, and has accepted every gap that would make the artifact
  /// wider.
  std::optional<std::string> artifact;
  /// See json_verdicts and json_gaps. These two are filled in only for a report.
  std::vector<Json> verdicts;
  std::vector<Json> gaps;
  /// The gaps by which the artifact allows more than the policy's rules.
  std::vector<Gap> wider_gaps;
  std::optional<std::string> mode_name;
  /// Whether the artifact was made from a file system, and is right for that one only.
  bool machine_bound = false;
  /// See Target::slow_start.
  std::optional<std::string> slow_start;
};

/// Throws Failure for an option that the target would ignore or cannot honour.
void require_fitting_options(const Host& host, const ArtifactRequest& request);

/// Makes any number of artifacts of one policy, and repeats no check or lowering that it has done already.
class PolicyCompiler {
 public:
  /// `process` says where to look for the workspace and the other parameters.
  PolicyCompiler(const Context& context, const Policy& policy, ProcessContext process,
                 bool for_report = false)
      : context_(context), policy_(policy), process_(std::move(process)), for_report_(for_report) {}

  [[nodiscard]] const Policy& policy() const { return policy_; }
  /// Checks the policy and lowers it. If this throws Failure, `result` holds what was found until then.
  void compile(const ArtifactRequest& request, Compiled& result);

 private:
  void compile_anew(const ArtifactRequest& request, Compiled& result);
  /// The findings of the checks that do not look at the machine's files.
  const Diagnostics& findings_of_text(const Values& values, TargetId target);

  const Context& context_;
  const Policy& policy_;
  ProcessContext process_;
  bool for_report_;
  std::map<std::pair<Values, TargetIds>, Diagnostics> checked_;
  std::map<decltype(ArtifactRequest{}.key()), Compiled> compiled_;
};

/// Tells the observer those of a compilation's `findings` that the user should see. `refused` is whether they
/// stop the artifact; even a quiet request then shows its warnings.
void report_findings(const Context& context, const Policy& policy, Diagnostics findings,
                     const Choices& choices, bool refused);

}  // namespace dshc::driver
