#include "cli/choices.hpp"
#include "cli/loading.hpp"
#include "cli/render/diagnostics.hpp"
#include "compiler/checks/check.hpp"
#include "compiler/resolve/input.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "targets/probes/self_test.hpp"

#ifdef DSHC_RUNTIME
#include "runtime/verify/verify.hpp"
#endif

namespace dshc::cli {
namespace {

using probes::Verification;

std::string_view verdict_of(const Verification& result) {
  constexpr std::array<std::string_view, 3> kNames{"verified", "failed", "inconclusive"};
  return kNames.at(static_cast<std::size_t>(result.outcome));
}

std::size_t count(const Verification& result, bool passed_only) {
  return static_cast<std::size_t>(std::ranges::count_if(result.checks, [&](const Verification::Check& check) {
    return passed_only ? check.succeeded == check.probe.allowed : check.succeeded.has_value();
  }));
}

std::string outcome(std::optional<bool> succeeded) {
  return !succeeded ? "unreported" : *succeeded ? "allowed" : "denied";
}

std::string as_json(const Verification& result) {
  std::vector<Json> checks;
  checks.reserve(result.checks.size());
  for (const auto& [probe, succeeded] : result.checks) {
    checks.push_back(Json::object({{"axis", name_of(probe.axis)},
                                   {"action", probe.action},
                                   {"subject", probe.subject},
                                   {"expected", outcome(probe.allowed)},
                                   {"observed", outcome(succeeded)},
                                   {"passed", succeeded == probe.allowed}}));
  }
  return Json::object({{"format", "dshc.verify/1"},
                       {"verdict", verdict_of(result)},
                       {"target", result.target},
                       {"planned", result.checks.size()},
                       {"ran", count(result, false)},
                       {"passed", count(result, true)},
                       {"reasons", result.reasons},
                       {"checks", std::move(checks)},
                       {"unprobed", result.unprobed}})
      .document();
}

std::string as_text(const Verification& result) {
  constexpr std::size_t kShown = 20;
  const Style style(Stream::kOut);
  std::string text =
      sformat("{}: {} of {} probes as the policy says, on {}\n",
              style(result.outcome == Verification::Outcome::kVerified ? Style::kGreen : Style::kRed,
                    verdict_of(result)),
              count(result, true), result.checks.size(), result.target);
  for (const std::string& reason : result.reasons) text += "  " + printable(reason) + "\n";
  std::size_t wrong = 0;
  for (const auto& [probe, succeeded] : result.checks) {
    if (succeeded != !probe.allowed || ++wrong > kShown) continue;
    text += sformat("  {} {}: {}, but the policy {} it\n", probe.action, printable(probe.subject),
                    outcome(succeeded), probe.allowed ? "allows" : "denies");
  }
  if (wrong > kShown) text += sformat("  and {} more\n", wrong - kShown);
  if (result.unprobed.empty()) return text;
  return text + sformat("not probed, since they are real files or hosts: {}; `--format json` lists them\n",
                        printable(listed(result.unprobed, "and", 3)));
}

void require_one_way(const Options& options) {
  const bool scripted = options.emit_script || options.results;
  if (options.targets.size() > 1) throw Failure("`verify` tries one target", "give `--target` once");
  if (options.launcher && !options.targets.empty())
    throw Failure("`--launcher` takes the place of `--target`", "leave out one of them");
  if (options.launcher && options.launcher->find_first_not_of(" \t\n") == std::string::npos)
    throw Failure("the launcher is empty", "give the command that starts the sandbox");
  if (options.live && (options.launcher || scripted))
    throw Failure("`--live` is for dshc's own sandbox on Linux", "leave it out");
  if (options.emit_script && options.results)
    throw Failure("`--results` judges what the script of `--emit-script` printed", "give one at a time");

  const std::string target = options.targets.empty() ? "" : fold_case(options.targets.front());
  const bool remote = target == "seatbelt" || target == "windows";
  if (scripted && !remote)
    throw Failure("a self-test is for `--target seatbelt` or `--target windows`",
                  "on Linux, `verify` needs no script");
  if (remote && !scripted) {
    throw Failure(sformat("dshc cannot start target `{}` itself", target),
                  "run the script of `--emit-script` on that system, and give its output to `--results`");
  }
}

Verification verify_here([[maybe_unused]] const Options& options, [[maybe_unused]] const Policy& policy,
                         [[maybe_unused]] std::size_t mode, [[maybe_unused]] Diagnostics& findings) {
#ifdef DSHC_RUNTIME
  return runtime::verify(policy, mode, given_values(options),
                         {launch_options(options), options.launcher, options.timeout.value_or(30)}, findings);
#else
  throw Failure("this build cannot start a sandbox", "use `--target seatbelt --emit-script`");
#endif
}

}  // namespace

int verify_command(const Options& options) {
  const bool json = chosen_format(options, {"text", "json"}) == "json";
  require_one_way(options);
  const std::string name = options.targets.empty() ? "linux" : fold_case(options.targets.front());
  const Target* remote = options.emit_script || options.results ? &target_named(name) : nullptr;
#ifdef DSHC_RUNTIME
  if (remote == nullptr) launch_options(options);
#endif
  const Values given = given_values(options);
  // With a launcher, the question may be whether a tool enforces its own file, however unwise that is.
  Loaded loaded =
      options.launcher ? load_any(options.operands.front(), options) : load(options.operands.front());
  const Policy& policy = *loaded.policy;
  Diagnostics& findings = loaded.errors;
  if (findings.empty() && !policy.imported)
    check_policy(policy, {{}, kAllSystems, {}, {name}, nullptr, options.strict}, findings);

  Verification result;
  result.target = name;
  result.reasons = {"the policy is refused, so nothing was probed"};
  std::string script;
  const Severity fatal = options.fatal();
  if (!reaches(findings, fatal)) {
    require_declared(given, {&policy});
    require_holds_on(policy, remote != nullptr ? remote->os : Os::kLinux);
    const std::size_t mode = chosen_mode(policy, options);
    if (policy.modes[mode].unconfined)
      throw Failure(
          sformat("mode `{}` is unconfined, so there is nothing to verify", policy.modes[mode].name),
          "choose another with `--mode`");
    try {
      if (remote == nullptr) {
        result = verify_here(options, policy, mode, findings);
      } else {
        const probes::SelfTest test = probes::make_self_test(policy, *remote, mode, given, findings);
        script = test.script;
        if (options.results && !script.empty())
          result = judge_results(test, read_input(*options.results).bytes);
      }
    } catch (const OutOfBudget& exhausted) {
      findings.push_back(analysis_limit(policy, exhausted));
    }
  }
  const bool refused = reaches(findings, fatal);
  std::erase_if(findings, [&](const Diagnostic& finding) { return finding.severity < fatal; });
  print_diagnostics(policy, findings, Stream::kErr);
  if (options.emit_script) {
    if (!refused) print(script);
    return refused ? kNo : kFine;
  }
  const bool verified = result.outcome == Verification::Outcome::kVerified;
  if (json || !options.quiet || !verified) print(json ? as_json(result) : as_text(result));
  return verified && !refused ? kFine : kNo;
}

}  // namespace dshc::cli
