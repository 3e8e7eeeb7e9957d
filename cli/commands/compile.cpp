#include "driver/compile/compile.hpp"

#include "cli/commands/commands.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::cli {
namespace {

driver::ArtifactRequest artifact_request(const Options& options) {
  const TargetId target = target_named(options.targets.front()).id;
  if (options.targets.size() > 1) throw Failure("`compile` takes one target", "run it once for each");
  return {.target = target,
          .choices = choices_of(options),
          .format = options.format,
          .root = options.root,
          .abi = options.abi,
          .proxy_port = options.port,
          .portable = options.portable};
}

}  // namespace

int compile_command(const driver::Context& context, const Options& options) {
  const driver::CompileFiles files{options.operands.front(), options.output, options.report};
  std::optional<driver::ArtifactRequest> request;
  try {
    request = artifact_request(options);
  } catch (const Failure& failure) {
    driver::fail_compilation(context, files, fold_case(options.targets.front()), failure);
    return kCannotAnswer;
  }
  return exit_status(driver::compile(context, files, *request));
}

}  // namespace dshc::cli
