#include "driver/launch/run.hpp"

#include "cli/commands/commands.hpp"

namespace dshc::cli {
namespace {

driver::RunRequest run_request(const driver::Context& context, const Options& options) {
  if (!options.escalate && options.reason)
    throw Failure("`--reason` goes with `--escalate`", "name the mode to ask for");

  driver::RunRequest request{.policy = optional_operand(options),
                             .command = options.command,
                             .choices = choices_of(options),
                             .sandbox = sandbox_choice_of(context, options),
                             .audit = options.audit,
                             .mark_denials = options.mark_denials,
                             .time_limit = options.time_limit.value_or(0)};
  if (options.escalate)
    request.escalation = {*options.escalate, options.reason.value_or(""), options.approver, options.timeout};
  return request;
}

}  // namespace

int run_command(const driver::Context& context, const Options& options) {
  if (!options.status_fd) return driver::run(context, run_request(context, options));
  driver::StatusStream status(context, static_cast<int>(*options.status_fd));
  try {
    driver::RunRequest request = run_request(context, options);
    request.status = &status;
    return driver::run(context, request);
  } catch (const Error& error) {
    status.refused(error.message(), error.help());
    throw;
  }
}

}  // namespace dshc::cli
