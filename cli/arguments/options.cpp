#include "cli/arguments/options.hpp"

#include "compiler/host/path_text.hpp"
#include "driver/policies/default_policy.hpp"
#include "grammar/support/text.hpp"

namespace dshc::cli {

void respell_paths(Os os, const std::string& command, Options& options) {
  for (std::string& operand : options.operands) {
    operand = host_path(os, operand);
    // explain's other operands are an axis and a subject, which may be a path of another system.
    if (command == "explain") break;
  }
  for (std::string& path : options.excluded) path = host_path(os, path);
  for (std::optional<std::string>* path :
       {&options.output, &options.report, &options.root, &options.results}) {
    if (*path) *path = host_path(os, **path);
  }
}

driver::Choices choices_of(const Options& options) {
  driver::Choices choices{.mode = options.mode, .strict = options.strict, .quiet = options.quiet};
  for (const std::string& definition : options.definitions) {
    const std::size_t equals = definition.find('=');
    const std::string name = definition.substr(0, equals);
    if (equals == std::string::npos || !is_parameter_name(name)) {
      throw Failure(sformat("`-D {}` does not give a parameter a value", abbreviated(name)),
                    "write `-D NAME=VALUE`, with the name in capitals");
    }
    driver::give_value(choices.values, name, definition.substr(equals + 1));
  }
  if (options.os) choices.os = driver::system_named(*options.os);
  return choices;
}

driver::SandboxChoice sandbox_choice_of(const driver::Context& context, const Options& options) {
  if (options.targets.size() > 1) throw Failure("a command runs on one target", "give `--target` once");
  driver::SandboxChoice choice{.abi = options.abi.value_or(kLatestLandlockAbi), .live = options.live};
  if (!options.targets.empty())
    choice.target = driver::backend_named(options.targets.front(), driver::launch_system(context));
  return choice;
}

std::optional<std::string> optional_operand(const Options& options) {
  return options.operands.empty() ? std::nullopt : std::optional(options.operands.front());
}

std::string policy_operand(const driver::Context& context, const Options& options) {
  return options.operands.empty() ? driver::default_policy(context) : options.operands.front();
}

}  // namespace dshc::cli
