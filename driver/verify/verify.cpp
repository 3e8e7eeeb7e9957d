#include "driver/verify/verify.hpp"

#include "compiler/checks/check.hpp"
#include "driver/policies/loading.hpp"
#include "grammar/support/text.hpp"
#include "targets/probes/self_test.hpp"

namespace dshc::driver {
namespace {

constexpr unsigned kSecondsToProbe = 30;

/// The target that the request is about, if that is one which is tried with a self-test.
const Target* self_tested_target(const VerifyRequest& request) {
  for (const Target& target : targets()) {
    if (target.has_self_test && target.id == request.sandbox.target) return &target;
  }
  return nullptr;
}

/// A sandbox is verified in one of three ways: dshc starts its own, the user's launcher starts one, or the
/// user runs a self-test. Throws Failure if the request mixes them.
void require_one_way(const VerifyRequest& request) {
  const bool scripted = request.emit_script || request.results;
  if (request.launcher && request.sandbox.target)
    throw Failure("`--launcher` takes the place of `--target`", "leave out one of them");
  if (request.launcher && request.launcher->find_first_not_of(" \t\n") == std::string::npos)
    throw Failure("the launcher is empty", "give the command that starts the sandbox");
  if (request.sandbox.live && (request.launcher || scripted))
    throw Failure("`--live` is for dshc's own sandbox on Linux", "leave it out");
  if (request.emit_script && request.results)
    throw Failure("`--results` judges what the script of `--emit-script` printed", "give one at a time");
  const Target* remote = self_tested_target(request);
  if (scripted && remote == nullptr)
    throw Failure("a self-test is for `--target seatbelt` or `--target windows`",
                  "on Linux, `verify` needs no script");
  if (remote != nullptr && !scripted) {
    throw Failure(sformat("dshc cannot start target `{}` itself", remote->name()),
                  "run the script of `--emit-script` on that system, and give its output to `--results`");
  }
  if (remote != nullptr) return;
  require_linux(request.choices);
  if (request.sandbox.target) backend_named(name_of(*request.sandbox.target));
}

/// Fills in the result for a policy that has passed its checks.
void probe(const Context& context, const VerifyRequest& request, const Policy& policy, VerifyResult& result,
           Diagnostics& findings) {
  const Target* remote = self_tested_target(request);
  const Values& given = request.choices.values;
  require_declared(given, {&policy});
  require_holds_on(policy, remote != nullptr ? remote->system() : Os::kLinux);
  const std::size_t mode = chosen_confined_mode(policy, request.choices, "verify");
  if (remote == nullptr) {
    const TrialSettings settings{request.sandbox, request.launcher,
                                 request.timeout.value_or(kSecondsToProbe)};
    result.verification = try_sandbox(context, policy, mode, given, settings, findings);
    return;
  }
  const probes::SelfTest test = probes::make_self_test(policy, *remote, mode, given, findings);
  if (test.script.empty()) return;
  if (request.emit_script) result.script = test.script;
  if (request.results)
    result.verification =
        judge_results(test, context.host.read(*request.results, ReadRule::kAnyStream).bytes);
}

}  // namespace

VerifyResult verify(const Context& context, const VerifyRequest& request) {
  require_one_way(request);
  const TargetId target = request.sandbox.target.value_or(TargetId::kLinux);
  // With a launcher, the question may be whether another tool enforces its own settings. Those are not
  // checked, since the answer is useful however unwise the settings are.
  Loaded loaded =
      request.launcher ? load_any(context, request.path, request.from) : load(context, request.path);
  const Policy& policy = *loaded.policy;
  Diagnostics& findings = loaded.errors;
  if (findings.empty() && !policy.imported)
    check_policy(policy, {{}, kAllSystems, {}, {target}, nullptr, request.choices.strict}, findings);

  VerifyResult result;
  result.verification.target = target;
  result.verification.reasons = {"the policy is refused, so nothing was probed"};
  const Severity fatal = request.choices.fatal();
  try {
    if (!reaches(findings, fatal)) probe(context, request, policy, result, findings);
  } catch (const OutOfBudget& exhausted) {
    findings.push_back(analysis_limit(policy, exhausted));
  }
  std::erase_if(findings, [&](const Diagnostic& finding) { return finding.severity < fatal; });
  context.observer.findings(policy, findings);

  if (!findings.empty()) result.script.reset();
  const bool verified = result.verification.outcome == probes::Verification::Outcome::kVerified;
  result.status = findings.empty() && (verified || result.script) ? Status::kYes : Status::kNo;
  return result;
}

}  // namespace dshc::driver
