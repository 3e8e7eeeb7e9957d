#include "cli/compilation.hpp"

#include <filesystem>

#include "cli/choices.hpp"
#include "cli/render/diagnostics.hpp"
#include "compiler/checks/check.hpp"
#include "compiler/resolve/input.hpp"
#include "grammar/documents/document.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "targets/bwrap/bwrap.hpp"

namespace dshc::cli {

void require_replaceable(const Options& options) {
  const std::string target = fold_case(options.targets.front());
  std::error_code ignored;
  if ((target != "claude" && target != "codex") || !options.output ||
      !std::filesystem::is_regular_file(*options.output, ignored))
    return;
  const Source old(*options.output, read_regular_file(*options.output).bytes);
  if (old.text().empty() || old.text().starts_with("# Made by dshc")) return;
  try {
    const Node top = target == "claude" ? read_json(old, true) : read_toml(old);
    if (std::ranges::all_of(top.members(), [](const Node& member) { return member.key == "sandbox"; }))
      return;
  } catch (const BadDocument&) {
    // What cannot be read is not dshc's either.
  }
  throw Failure(sformat("`{}` holds other settings, which would be lost", *options.output),
                "write another file, and give that to the tool or merge it in");
}

bool same_file(const std::string& a, const std::string& b) {
  std::error_code ignored;
  namespace fs = std::filesystem;
  if (fs::exists(a, ignored)) return fs::is_regular_file(a, ignored) && fs::equivalent(a, b, ignored);
  return a != "-" && fs::weakly_canonical(fs::absolute(a, ignored), ignored) ==
                         fs::weakly_canonical(fs::absolute(b, ignored), ignored);
}

void require_fitting_options(const Options& options) {
  const Target target = target_named(options.targets.front(), chosen_os(options));
  if (options.targets.size() > 1) throw Failure("`compile` takes one target", "run it once for each");
  if (chosen_os(options).value_or(target.os) != target.os) {
    throw Failure(sformat("target `{}` is for {}, not {}", target.name, name_of(target.os), *options.os),
                  "leave out `--os`");
  }
  if (options.root && !target.needs_files) {
    throw Failure(sformat("target `{}` does not look at files, so `--root` would do nothing", target.name),
                  "leave it out");
  }
  if (options.port && target.other_systems.any())
    throw Failure(sformat("target `{}` has no use for `--proxy-port`", target.name), "leave it out");
  if (options.abi && target.name != "landlock")
    throw Failure("`--abi` is for target `landlock`", "leave it out");
  if (target.needs_files && !options.root && host_os() != target.os) {
    throw Failure(sformat("target `{}` needs a Linux file system", target.name), "name one with `--root`");
  }
  chosen_format(options, target.formats);
}

void compile_policy(const Policy& policy, const Options& options, const ProcessContext& here,
                    Compiled& result) {
  const Target target = target_named(options.targets.front(), chosen_os(options));
  const std::string format = chosen_format(options, target.formats);
  const Values given = given_values(options);
  require_declared(given, {&policy});
  const std::size_t mode = chosen_mode(policy, options);
  result.mode_name = policy.modes[mode].name;

  const FileSystem files(options.root.value_or("/"));
  const MachineValues values =
      target.needs_files ? values_here(policy, given, files, here) : MachineValues{given, given};
  check_values(policy, values.all);
  require_values_of_system(policy, values.all, target.os);
  const std::vector<std::string> targets{std::string(target.name)};
  result.effective_policies = check_policy(policy, {values.given, kAllSystems, {}, targets}, result.findings);
  if (reaches(result.findings, Severity::kError)) return;

  const auto checked = std::ranges::find_if(result.effective_policies, [&](const EffectivePolicy& each) {
    return each.os() == target.os && each.mode_index() == mode && each.bound().layout() == Layout::kApart &&
           each.bound().values() == values.all;
  });
  const EffectivePolicy& effective =
      checked != result.effective_policies.end()
          ? *checked
          : result.effective_policies.emplace_back(
                std::make_shared<const BoundPolicy>(policy, target.os, values.all), mode);
  std::optional<FileView> view;
  if (target.needs_files && policy.holds_on(target.os) && !effective.mode().unconfined) {
    require_values(effective);
    check_with_values(policy, {values.all, only(target.os), {}, targets}, result.findings);
    view = checked_view(effective, files, targets, false, result.findings);
    if (reaches(result.findings, Severity::kError)) return;
    result.machine_bound = true;
  }
  const Request request{view ? view->effective : effective, view ? &*view : nullptr, format,
                        options.abi.value_or(kLatestLandlockAbi), options.port};
  result.lowered = lower(target, request, result.findings);
  if (view && target.name == "bwrap") result.slow_start = bwrap::slow_start(bwrap::plan_mounts(*view));
  if (options.report) result.verdicts = json_verdicts(request.effective, result.lowered);
}

void print_compile_findings(const Policy& policy, const Diagnostics& findings, const Options& options) {
  const bool ok = !reaches(findings, options.fatal());
  Diagnostics shown = findings;
  std::erase_if(shown, [&](const Diagnostic& finding) {
    // Even -q does not hide that an artifact allows more than its policy.
    const bool allows_more = code_named(finding.code).verdict > Verdict::kStricter;
    return finding.severity == Severity::kNote || (options.quiet && ok && !allows_more);
  });
  print_diagnostics(policy, shown, Stream::kErr);
  if (!ok && !reaches(findings, Severity::kError)) {
    print("dshc: with --strict, each warning must be mended or accepted: accept CODE because \"...\"\n",
          Stream::kErr);
  }
}

}  // namespace dshc::cli
