#include "cli/commands/commands.hpp"
#include "cli/render/overview.hpp"

namespace dshc::cli {

int show_command(const driver::Context& context, const Options& options) {
  const bool full = driver::chosen_format(options.format, {"text", "full"}) == "full";
  const auto overview =
      driver::show(context, {policy_operand(context, options), choices_of(options), options.from});
  if (!overview) return kNo;
  print(render_overview(*overview, full, Style(context.host, Stream::kOut)));
  return kFine;
}

}  // namespace dshc::cli
