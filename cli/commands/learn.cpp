#include "cli/commands/commands.hpp"
#include "cli/render/learn_report.hpp"

namespace dshc::cli {

int learn_command(const driver::Context& context, const Options& options) {
  const std::string format = driver::chosen_format(options.format, {"text", "json"});
  const driver::LearnResult result =
      driver::learn(context, {.policy = optional_operand(options),
                              .run = {options.command, sandbox_choice_of(context, options), options.yes},
                              .choices = choices_of(options),
                              .uses_modules = !options.no_modules,
                              .writes = options.write});
  const Style style(context.host, Stream::kErr);
  if (format == "json") {
    // The document is kept to ASCII, since a terminal obeys some other characters as controls.
    print(json_learn_report(result).document(true));
  } else {
    // The gains come first, since they may be long and would push the patch off the screen.
    if (!options.quiet) print(learned_gains(result, style), Stream::kErr);
    print(learned_patch(result, platform::is_terminal(Stream::kOut), Style(context.host, Stream::kOut)));
  }
  print(learn_remarks(result, style), Stream::kErr);
  return exit_status(result.status);
}

}  // namespace dshc::cli
