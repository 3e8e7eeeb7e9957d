#include "cli/choices.hpp"
#include "cli/loading.hpp"
#include "cli/render/diagnostics.hpp"
#include "cli/render/diff_report.hpp"
#include "compiler/checks/check.hpp"

namespace dshc::cli {

int diff_command(const Options& options) {
  const std::string format = chosen_format(options, {"text", "json", "markdown"});
  const auto os = chosen_os(options);
  DiffOptions compared{given_values(options), os ? only(*os) : kAllSystems, options.mode};
  if (std::ranges::count(options.operands, "-") > 1)
    throw Failure("standard input can hold only one policy", "name the other's file");
  const Loaded before = load_any(options.operands[0], options);
  const Loaded after = load_any(options.operands[1], options);
  for (const Loaded* loaded : {&before, &after})
    print_diagnostics(*loaded->policy, loaded->errors, Stream::kErr);
  if (!before.errors.empty() || !after.errors.empty()) return kCannotAnswer;

  require_declared(compared.values, {before.policy.get(), after.policy.get()});
  for (const Loaded* loaded : {&before, &after}) check_values(*loaded->policy, compared.values);
  // Comparing nothing must not come out as "equivalent".
  if (options.mode && !before.policy->find_mode(*options.mode)) chosen_mode(*after.policy, options);
  if (os && !before.policy->holds_on(*os)) require_holds_on(*after.policy, *os);
  for (const Loaded* loaded : {&before, &after}) {
    // Only the systems for which the other tool is modelled are compared, and its traps bear on the answer.
    if (!loaded->policy->imported) continue;
    compared.systems &= loaded->policy->systems;
    Diagnostics traps = loaded->policy->imported->findings;
    std::erase_if(traps, [&](const Diagnostic& finding) {
      return options.quiet && finding.severity == Severity::kNote;
    });
    print_diagnostics(*loaded->policy, traps, Stream::kErr);
  }
  if ((compared.systems & before.policy->systems & after.policy->systems).none() &&
      (before.policy->imported || after.policy->imported))
    throw Failure("the two files have no system in common", "compare files that are for the same one");
  try {
    const Difference difference = diff(*before.policy, *after.policy, compared);
    if (format != "text" || !options.quiet)
      print(diff_report(*before.policy, *after.policy, difference, format));
    Diagnostics exceeded;
    check_ceilings(*after.policy, {compared.values}, exceeded);
    print_diagnostics(*after.policy, exceeded, Stream::kErr);
    return difference.gained.empty() && exceeded.empty() ? kFine : kNo;
  } catch (const OutOfBudget& exhausted) {
    const bool in_old = std::ranges::count(before.policy->files, exhausted.culprit().source,
                                           [](const auto& file) { return file.get(); }) != 0;
    const Policy& owner = in_old ? *before.policy : *after.policy;
    print_diagnostics(owner, {analysis_limit(owner, exhausted)}, Stream::kErr);
    return kCannotAnswer;
  }
}

}  // namespace dshc::cli
