#include "driver/compile/build.hpp"

#include "cli/commands/commands.hpp"
#include "cli/render/output.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::cli {

int build_command(const driver::Context& context, const Options& options) {
  const driver::BuildResult result = driver::build(context, {.project = optional_operand(options),
                                                             .check_only = options.check_only,
                                                             .strict = options.strict,
                                                             .quiet = options.quiet});
  for (const auto& [path, place] : result.stale) {
    if (options.check_only)
      print(sformat("{}: `{}` is missing or stale; run `dshc build`\n", place, printable(path)));
    if (!options.check_only && !options.quiet) print(sformat("wrote {}\n", printable(path)));
  }
  if (result.status == driver::Status::kYes && result.stale.empty() && !options.quiet)
    print(sformat("up to date: {0} of {0}\n", result.outputs));
  return exit_status(result.status);
}

}  // namespace dshc::cli
