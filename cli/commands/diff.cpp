#include "driver/analysis/diff.hpp"

#include "cli/commands/commands.hpp"
#include "cli/commands/reporting.hpp"
#include "cli/render/diff_report.hpp"
#include "cli/render/gate_report.hpp"
#include "cli/render/html/diff_page.hpp"

namespace dshc::cli {

int diff_command(const driver::Context& context, const Options& options) {
  const std::string format = driver::chosen_format(options.format, {"text", "json", "markdown", "html"});
  const bool is_wanted = format != "text" || !options.quiet || options.output;
  const Style style = report_style(context, options);
  if (options.base) {
    const driver::GateResult result = driver::gate(
        context, {*options.base, options.operands, choices_of(options), options.from, options.agents});
    if (is_wanted) {
      deliver_report(
          context, options,
          format == "html" ? diff_page(result, choices_of(options)) : gate_report(result, format, style),
          result.inputs);
    }
    return exit_status(result.status);
  }
  if (options.agents) throw Failure("`--agents` needs `--base`", "two named files are compared as they are");
  if (options.operands.size() != 2)
    throw Failure("`diff` takes the old policy and the new one, or `--base`", "see `dshc diff --help`");
  const driver::DiffResult result =
      driver::diff(context, {options.operands[0], options.operands[1], choices_of(options), options.from});
  if (!result.difference) return exit_status(result.status);

  const Policy& before = *result.before.policy;
  const Policy& after = *result.after.policy;
  if (is_wanted) {
    std::vector<std::string> inputs = driver::files_of(before);
    std::ranges::move(driver::files_of(after), std::back_inserter(inputs));
    deliver_report(context, options,
                   format == "html" ? diff_page(result, choices_of(options))
                                    : diff_report(before, after, *result.difference, format, style),
                   inputs);
  }
  context.observer.findings(after, result.ceiling_findings);
  return exit_status(result.status);
}

}  // namespace dshc::cli
