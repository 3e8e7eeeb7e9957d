#include "cli/commands/commands.hpp"
#include "cli/render/output.hpp"
#include "driver/authoring/format.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::cli {

int fmt_command(const driver::Context& context, const Options& options) {
  const driver::FormatResult result = driver::format_files(context, {options.operands, options.check_only});
  for (const std::string& name : result.changed) {
    if (options.check_only) print(printable(name) + ": not formatted; run `dshc fmt`\n");
    if (!options.check_only && !options.quiet) print(printable(name) + ": formatted\n", Stream::kErr);
  }
  return exit_status(result.status);
}

}  // namespace dshc::cli
