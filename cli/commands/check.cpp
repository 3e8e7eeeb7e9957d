#include "cli/commands/commands.hpp"
#include "cli/render/check_report.hpp"
#include "targets/target.hpp"

namespace dshc::cli {

int check_command(const driver::Context& context, const Options& options) {
  driver::CheckRequest request{.paths = options.operands,
                               .choices = choices_of(options),
                               .from = options.from,
                               .abi = options.abi,
                               .here = options.here,
                               .with_users = options.with_users,
                               .agents = options.agents,
                               .excluded = options.excluded};
  if (request.paths.empty()) request.paths = {options.agents ? "." : policy_operand(context, options)};
  for (const std::string& name : options.targets) request.targets.push_back(target_named(name).id);
  const std::string format = driver::chosen_format(options.format, {"text", "json", "sarif", "github"});
  request.lists_every_gap = format == "json";

  const driver::CheckResult result = driver::check(context, request);
  print_check_report(result, request.choices, format, context.host);
  return exit_status(result.status);
}

}  // namespace dshc::cli
