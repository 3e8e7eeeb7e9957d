#include "driver/compile/compilation.hpp"

#include "compiler/checks/check.hpp"
#include "compiler/files/machine.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {

void require_fitting_options(const Host& host, const ArtifactRequest& request) {
  const Target& target = target_of(request.target);
  const Os os = target.system(request.choices.os);
  if (request.choices.os.value_or(os) != os) {
    throw Failure(
        sformat("target `{}` is for {}, not {}", target.name(), name_of(os), name_of(*request.choices.os)),
        "leave out `--os`");
  }
  if (request.root && !target.needs_files) {
    throw Failure(sformat("target `{}` does not look at files, so `--root` would do nothing", target.name()),
                  "leave it out");
  }
  if (request.root && request.portable)
    throw Failure("a portable artifact is for no one file system, so `--root` would do nothing",
                  "leave one out");
  if (request.proxy_port && target.is_other_tool)
    throw Failure(sformat("target `{}` has no use for `--proxy-port`", target.name()), "leave it out");
  if (request.abi && !target.takes_abi) throw Failure("`--abi` is for target `landlock`", "leave it out");
  if (request.reads_files() && request.root.value_or("/") == "/" && host.os() != os)
    throw Failure(sformat("target `{}` needs a Linux file system", target.name()), "name one with `--root`");
  chosen_format(request.format, target.formats);
}

const Diagnostics& PolicyCompiler::findings_of_text(const Values& values, TargetId target) {
  // The target matters to the checks only through `accept ... on`.
  const bool matters = std::ranges::any_of(policy_.acceptances, [](const Acceptance& acceptance) {
    return !acceptance.targets.empty() && info_of(acceptance.code).family != Family::kGap;
  });
  const TargetIds targets = matters ? TargetIds{target} : TargetIds{};
  const std::pair key(values, targets);
  if (const auto known = checked_.find(key); known != checked_.end()) return known->second;
  // The findings are kept only once they are complete: after an exception, the next call must check again.
  Diagnostics findings;
  check_policy(policy_, {values, kAllSystems, {}, targets}, findings);
  return checked_.emplace(key, std::move(findings)).first->second;
}

void PolicyCompiler::compile(const ArtifactRequest& request, Compiled& result) {
  if (const auto known = compiled_.find(request.key()); known != compiled_.end()) {
    result = known->second;
    return;
  }
  compile_anew(request, result);
  compiled_.emplace(request.key(), result);
}

void PolicyCompiler::compile_anew(const ArtifactRequest& request, Compiled& result) {
  const Target& target = target_of(request.target);
  const Choices& choices = request.choices;
  const Os os = target.system(choices.os);
  require_declared(choices.values, {&policy_});
  const std::size_t mode = chosen_mode(policy_, choices);
  result.mode_name = policy_.modes[mode].name;

  // An artifact that needs no files takes no value from this machine, so it is the same wherever it is made.
  const FileSystem files = context_.files(request.root.value_or("/"));
  const MachineValues values = request.reads_files() ? values_here(policy_, choices.values, files, process_)
                                                     : MachineValues{choices.values, choices.values};
  check_values(policy_, values.all);
  require_values_of_system(policy_, values.all, os);

  result.findings = findings_of_text(values.given, target.id);
  if (reaches(result.findings, Severity::kError)) return;

  const EffectivePolicy effective(std::make_shared<const BoundPolicy>(policy_, os, values.all), mode);
  std::optional<FileView> view;
  // Without the system, or in an unconfined mode, there is no view to make, and lowering says why it refuses.
  if (request.reads_files() && policy_.holds_on(os) && !effective.mode().unconfined) {
    require_values(effective);
    check_with_values(policy_, {values.all, only(os), {}, {target.id}}, result.findings);
    view = checked_view(effective, files, {target.id}, false, result.findings);
    if (reaches(result.findings, Severity::kError)) return;
    result.machine_bound = true;
  }

  const Request lowering{view ? view->effective : effective,
                         view ? &*view : nullptr,
                         chosen_format(request.format, target.formats),
                         request.abi.value_or(kLatestLandlockAbi),
                         request.proxy_port,
                         request.portable};
  Lowered lowered = lower(target, lowering, result.findings);
  if (for_report_) {
    result.verdicts = json_verdicts(lowering.effective, lowered);
    result.gaps = json_gaps(policy_, lowered);
  }
  std::ranges::copy_if(lowered.gaps, std::back_inserter(result.wider_gaps),
                       [](const Gap& gap) { return gap.verdict() == Verdict::kWider; });
  if (!lowered.complete || reaches(result.findings, choices.fatal())) return;
  if (view && target.slow_start != nullptr) result.slow_start = target.slow_start(*view);
  result.artifact = std::move(lowered.artifact);
}

void report_findings(const Context& context, const Policy& policy, Diagnostics findings,
                     const Choices& choices, bool refused) {
  const bool only_warnings = !reaches(findings, Severity::kError);
  std::erase_if(findings, [&](const Diagnostic& finding) {
    // Even a quiet compilation says that its artifact allows more than the policy.
    const bool allows_more = info_of(finding.code).verdict > Verdict::kStricter;
    return finding.severity == Severity::kNote || (choices.quiet && !refused && !allows_more);
  });
  context.observer.findings(policy, findings);
  if (refused && only_warnings && !findings.empty())
    context.observer.notice(
        "with --strict, each warning must be mended or accepted: accept CODE because \"...\"");
}

}  // namespace dshc::driver
