#include "driver/verify/verify.hpp"

#include "compiler/checks/check.hpp"
#include "driver/policies/loading.hpp"
#include "grammar/support/text.hpp"
#include "targets/probes/self_test.hpp"

namespace dshc::driver {
namespace {

constexpr unsigned kSecondsToProbe = 30;
constexpr unsigned kSecondsForSelfTest = 600;

/// The target that the request names, or else the one that `run` prefers here.
TargetId chosen_target(const Context& context, const VerifyRequest& request) {
  return request.sandbox.preferred_target(launch_system(context));
}

/// That target, if it is one which is tried with a self-test.
const Target* self_tested_target(const Context& context, const VerifyRequest& request) {
  for (const Target& target : targets()) {
    if (target.has_self_test && !request.launcher && target.id == chosen_target(context, request))
      return &target;
  }
  return nullptr;
}

/// Runs a self-test's shell script on this machine, and returns what it prints. What it says on standard
/// error, such as why a program failed, goes to the user.
std::string run_self_test(const Context& context, const std::string& script, unsigned timeout) {
  const auto directory = context.runtime->temporary_directory("/tmp");
  const std::string path = directory->path() + "/self-test.sh";
  context.host.create(path, script, 0600);
  const auto shell = context.runtime->unconfined({.input = "", .capture_output = true});
  shell->run({.arguments = {"/bin/sh", path},
              .environment = {{"PATH", "/usr/bin:/bin"}},
              .directory = directory->path(),
              .timeout = timeout});
  return shell->output();
}

/// A sandbox is verified in one of three ways: dshc starts its own, the user's launcher starts one, or a
/// self-test is run, on a Mac by dshc and else by the user. Throws Failure if the request mixes them.
void require_one_way(const Context& context, const VerifyRequest& request) {
  const bool scripted = request.emit_script || request.results;
  if (request.launcher && request.sandbox.target)
    throw Failure("`--launcher` takes the place of `--target`", "leave out one of them");
  if (request.launcher && request.launcher->find_first_not_of(" \t\n") == std::string::npos)
    throw Failure("the launcher is empty", "give the command that starts the sandbox");
  if (request.sandbox.live && (request.launcher || scripted || launch_system(context) != Os::kLinux))
    throw Failure("`--live` is for dshc's own sandbox on Linux", "leave it out");
  if (request.emit_script && request.results)
    throw Failure("`--results` judges what the script of `--emit-script` printed", "give one at a time");
  const Target* self_tested = self_tested_target(context, request);
  if (scripted && self_tested == nullptr)
    throw Failure("a self-test is for `--target seatbelt` or `--target windows`",
                  "on Linux, `verify` needs no script");
  if (self_tested != nullptr && !scripted && self_tested->system() != launch_system(context)) {
    throw Failure(sformat("dshc cannot start target `{}` itself", self_tested->name()),
                  "run the script of `--emit-script` on that system, and give its output to `--results`");
  }
  if (self_tested != nullptr) return;
  require_launch_system(request.choices, launch_system(context));
  if (request.sandbox.target) backend_named(name_of(*request.sandbox.target), launch_system(context));
}

/// Fills in the result for a policy that has passed its checks.
void probe(const Context& context, const VerifyRequest& request, const Policy& policy, VerifyResult& result,
           Diagnostics& findings) {
  const Target* self_tested = self_tested_target(context, request);
  const Values& given = request.choices.values;
  require_declared(given, {&policy});
  require_holds_on(policy, self_tested != nullptr ? self_tested->system() : Os::kLinux);
  const std::size_t mode = chosen_confined_mode(policy, request.choices, "verify");
  if (self_tested == nullptr) {
    const TrialSettings settings{request.sandbox, request.launcher,
                                 request.timeout.value_or(kSecondsToProbe)};
    result.verification = try_sandbox(context, policy, mode, given, settings, findings);
    return;
  }
  const probes::SelfTest test = probes::make_self_test(policy, *self_tested, mode, given, findings);
  if (test.script.empty()) return;
  if (request.emit_script) {
    result.script = test.script;
  } else if (request.results) {
    result.verification =
        judge_results(test, context.host.read(*request.results, ReadRule::kAnyStream).bytes);
  } else if (!reaches(findings, request.choices.fatal())) {
    result.verification = judge_results(
        test, run_self_test(context, test.script, request.timeout.value_or(kSecondsForSelfTest)));
  }
}

}  // namespace

VerifyResult verify(const Context& context, const VerifyRequest& request) {
  require_one_way(context, request);
  const TargetId target = chosen_target(context, request);
  // With a launcher, the question may be whether another tool enforces its own settings. Those are not
  // checked, since the answer is useful however unwise the settings are.
  Loaded loaded = request.launcher ? PolicyLoader(context.host).load_any(request.path, request.from)
                                   : PolicyLoader(context.host).load(request.path);
  const Policy& policy = *loaded.policy;
  Diagnostics& findings = loaded.errors;
  // Probes are judged against the policy, which for such a file is only a bound.
  if (policy.imported && !policy.imported->doubts.empty())
    findings.push_back(policy.imported->doubts.front().as_error());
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
