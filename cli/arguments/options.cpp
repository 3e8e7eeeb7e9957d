#include "cli/arguments/options.hpp"

#include "grammar/support/text.hpp"

namespace dshc::cli {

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

std::optional<std::string> optional_operand(const Options& options) {
  return options.operands.empty() ? std::nullopt : std::optional(options.operands.front());
}

}  // namespace dshc::cli
