#include "compiler/checks/check.hpp"

#include "compiler/checks/analysis.hpp"

namespace dshc {
namespace {

using Check = std::function<void(Analysis&)>;

/// Runs the checks in `errors` and then, if the options ask for them, those in `warnings`.
void run(std::vector<EffectivePolicy> effective_policies, const CheckOptions& options,
         std::initializer_list<Check> errors, std::initializer_list<Check> warnings, Diagnostics& findings) {
  if (effective_policies.empty()) throw InternalError("nothing to check");
  Analysis analysis(std::move(effective_policies), options, findings);
  try {
    for (const Check& check : errors) check(analysis);
    for (const Check& check : options.warnings ? warnings : std::initializer_list<Check>{}) check(analysis);
  } catch (const OutOfBudget& exhausted) {
    analysis.report(analysis_limit(analysis.policy(), exhausted));
  }
}

}  // namespace

std::vector<EffectivePolicy> effective_policies_of(const Policy& policy, Systems systems,
                                                   const Values& values) {
  std::vector<EffectivePolicy> effective_policies;
  for (const auto& bound : bind_policy(policy, systems, values)) {
    for (std::size_t mode = 0; mode < policy.modes.size(); ++mode)
      effective_policies.emplace_back(bound, mode);
  }
  return effective_policies;
}

void check_policy(const Policy& policy, const CheckOptions& options, Diagnostics& findings) {
  const WorkBudget budget;
  if (policy.imported) {
    check_imported(policy, options, findings);
    return;
  }
  // `ineffective-rule` must run last, because it reports the acceptances that no other check has used.
  run(effective_policies_of(policy, policy.systems, options.values), options,
      {check_literal_credential, check_axis_uncovered, check_secret_readable, check_secret_passed,
       check_credential_unreachable, check_assertion_failed, check_assertion_empty,
       check_escalation_not_wider, check_escalation_adds_nothing, check_ceiling_exceeded},
      {check_personal_readable, check_host_code_writable, check_daemon_reachable, check_top_level_only,
       check_unconfined_default, check_shadowed_allow, check_unused_name, check_redundant_rule,
       check_ineffective_rule},
      findings);
}

void check_with_values(const Policy& policy, const CheckOptions& options, Diagnostics& findings) {
  const WorkBudget budget;
  run(effective_policies_of(policy, policy.systems & options.systems, options.values), options,
      {check_secret_readable, check_assertion_failed, check_escalation_not_wider, check_ceiling_exceeded},
      {check_personal_readable, check_host_code_writable}, findings);
}

void check_on_files(const FileView& view, const CheckOptions& options, Diagnostics& findings) {
  run({view.effective}, options, {check_secret_readable, check_assertion_failed, check_ceiling_exceeded},
      {check_personal_readable, check_host_code_writable}, findings);
}

std::optional<FileView> checked_view(const EffectivePolicy& effective, const FileSystem& files,
                                     const TargetIds& targets, bool permissions, Diagnostics& findings) {
  try {
    FileView view = view_of(effective, files);
    const CheckOptions options{{}, kAllSystems, {}, targets, &files};
    check_on_files(view, options, findings);
    if (permissions)
      run({view.effective}, options, {},
          {[&](Analysis& analysis) { check_secret_permissions(analysis, view); }}, findings);
    return view;
  } catch (const OutOfBudget& exhausted) {
    findings.push_back(analysis_limit(effective.policy(), exhausted));
    return std::nullopt;
  }
}

void check_ceilings(const Policy& policy, const CheckOptions& options, Diagnostics& findings) {
  if (policy.ceilings.empty()) return;
  const WorkBudget budget;
  run(effective_policies_of(policy, policy.systems, options.values), options, {check_ceiling_exceeded}, {},
      findings);
}

Diagnostic analysis_limit(const Policy& policy, const OutOfBudget& exhausted) {
  return {Code::kAnalysisLimit, exhausted.culprit().source != nullptr ? exhausted.culprit() : policy.start(),
          exhausted.message(), exhausted.help()};
}

}  // namespace dshc
