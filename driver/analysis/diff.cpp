#include "driver/analysis/diff.hpp"

#include "compiler/checks/check.hpp"
#include "compiler/host/host_paths.hpp"
#include "compiler/reporting/folding.hpp"

namespace dshc::driver {
namespace {

/// Throws Failure unless at least one of the policies has the chosen mode and system. Otherwise nothing would
/// be compared, and the answer would be "equivalent".
void require_something_to_compare(const Policy& before, const Policy& after, const Choices& choices) {
  if (choices.mode && !before.find_mode(*choices.mode)) chosen_mode(after, choices);
  if (choices.os && !before.holds_on(*choices.os)) require_holds_on(after, *choices.os);
}

/// Narrows `systems` to those on which another tool's file is modelled, and reports where such a file does
/// not do what it seems to, since that bears on the answer.
void narrow_to_imported_systems(const Context& context, const Policy& before, const Policy& after, bool quiet,
                                Systems& systems) {
  const bool compares_prompts =
      before.imported && after.imported && before.imported->tool == after.imported->tool;
  for (const Policy* policy : {&before, &after}) {
    if (!policy->imported) continue;
    systems &= policy->systems;
    Diagnostics findings = policy->imported->findings;
    std::erase_if(findings, [&](const Diagnostic& finding) {
      return (quiet && finding.severity == Severity::kNote) ||
             (compares_prompts && finding.topic == kAboutPrompts);
    });
    context.observer.findings(*policy, folded(std::move(findings)));
  }
  if ((before.imported || after.imported) && (systems & before.systems & after.systems).none())
    throw Failure("the two files have no system in common", "compare files that are for the same one");
}

}  // namespace

DiffOptions diff_options(const Context& context, const Policy& before, const Policy& after,
                         const Choices& choices) {
  require_declared(choices.values, {&before, &after});
  check_values(before, choices.values);
  check_values(after, choices.values);
  require_something_to_compare(before, after, choices);
  DiffOptions options{choices.values, choices.systems(), choices.mode};
  narrow_to_imported_systems(context, before, after, choices.quiet, options.systems);
  return options;
}

DiffResult diff(const Context& context, const DiffRequest& request) {
  if (request.before == "-" && request.after == "-")
    throw Failure("standard input can hold only one policy", "name the other's file");
  DiffResult result;
  import::Surroundings surroundings{.values = request.choices.values};
  // A tool may merge a settings file with others beside it, its layers. But a pipe has none, and two files of
  // one directory may be layers of each other. In those cases both sides are read without layers.
  const Host& host = context.host;
  const auto directory = [&](const std::string& path) { return path_beside(host.os(), path, "."); };
  if (!host.status(request.before, LastLink::kFollow).is_regular ||
      !host.status(request.after, LastLink::kFollow).is_regular ||
      is_same_file(host, directory(request.before), directory(request.after)))
    surroundings.admits = [](const std::string& /*path*/) { return false; };
  result.before = PolicyLoader(host).load_any(request.before, request.from, surroundings);
  result.after = PolicyLoader(host).load_any(request.after, request.from, surroundings);
  const bool old_resolves = resolved_or_reported(context, result.before);
  if (!resolved_or_reported(context, result.after) || !old_resolves) return result;

  const Policy& before = *result.before.policy;
  const Policy& after = *result.after.policy;
  const Choices& choices = request.choices;
  const DiffOptions options = diff_options(context, before, after, choices);

  try {
    result.difference = dshc::diff(before, after, options);
  } catch (const OutOfBudget& exhausted) {
    const bool in_old = std::ranges::count(before.files, exhausted.culprit().source,
                                           [](const auto& file) { return file.get(); }) != 0;
    const Policy& owner = in_old ? before : after;
    context.observer.findings(owner, {analysis_limit(owner, exhausted)});
    return result;
  }
  check_ceilings(after, {choices.values}, result.ceiling_findings);
  result.status =
      result.difference->gained.empty() && result.ceiling_findings.empty() ? Status::kYes : Status::kNo;
  return result;
}

}  // namespace dshc::driver
