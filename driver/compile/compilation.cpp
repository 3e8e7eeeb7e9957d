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
  if (request.proxy_port && target.is_other_tool)
    throw Failure(sformat("target `{}` has no use for `--proxy-port`", target.name()), "leave it out");
  if (request.abi && !target.takes_abi) throw Failure("`--abi` is for target `landlock`", "leave it out");
  if (target.needs_files && request.root.value_or("/") == "/" && host.os() != os)
    throw Failure(sformat("target `{}` needs a Linux file system", target.name()), "name one with `--root`");
  chosen_format(request.format, target.formats);
}

void compile_policy(const Context& context, const Policy& policy, const ArtifactRequest& request,
                    const ProcessContext& process, Compiled& result) {
  const Target& target = target_of(request.target);
  const Choices& choices = request.choices;
  const Os os = target.system(choices.os);
  require_declared(choices.values, {&policy});
  const std::size_t mode = chosen_mode(policy, choices);
  result.mode_name = policy.modes[mode].name;

  // An artifact that needs no files takes no value from this machine, so it is the same wherever it is made.
  const FileSystem files = context.files(request.root.value_or("/"));
  const MachineValues values = target.needs_files ? values_here(policy, choices.values, files, process)
                                                  : MachineValues{choices.values, choices.values};
  check_values(policy, values.all);
  require_values_of_system(policy, values.all, os);

  check_policy(policy, {values.given, kAllSystems, {}, {target.id}}, result.findings);
  if (reaches(result.findings, Severity::kError)) return;

  const EffectivePolicy effective(std::make_shared<const BoundPolicy>(policy, os, values.all), mode);
  std::optional<FileView> view;
  // Without the system, or in an unconfined mode, there is no view to make, and lowering says why it refuses.
  if (target.needs_files && policy.holds_on(os) && !effective.mode().unconfined) {
    require_values(effective);
    check_with_values(policy, {values.all, only(os), {}, {target.id}}, result.findings);
    view = checked_view(effective, files, {target.id}, false, result.findings);
    if (reaches(result.findings, Severity::kError)) return;
    result.machine_bound = true;
  }

  const Request lowering{view ? view->effective : effective, view ? &*view : nullptr,
                         chosen_format(request.format, target.formats),
                         request.abi.value_or(kLatestLandlockAbi), request.proxy_port};
  Lowered lowered = lower(target, lowering, result.findings);
  result.verdicts = json_verdicts(lowering.effective, lowered);
  result.gaps = json_gaps(lowered);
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
