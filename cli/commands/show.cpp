#include "cli/commands/commands.hpp"
#include "cli/commands/reporting.hpp"
#include "cli/render/html/policy_page.hpp"
#include "cli/render/overview.hpp"

namespace dshc::cli {

int show_command(const driver::Context& context, const Options& options) {
  const std::string format = driver::chosen_format(options.format, {"text", "full", "html"});
  const driver::ShowRequest request{policy_operand(context, options), choices_of(options), options.from};
  if (format == "html") {
    const auto review = driver::review(context, request);
    if (!review) return kNo;
    deliver_report(context, options, policy_page(*review), driver::files_of(*review->checked.policy));
    return kFine;
  }
  const auto overview = driver::show(context, request);
  if (!overview) return kNo;
  const OverviewLayout layout{format == "full", options.output ? kWidestScreen : screen_width()};
  deliver_report(
      context, options,
      render_overview(overview->effective, overview->paths, layout, report_style(context, options)),
      driver::files_of(*overview->policy));
  return kFine;
}

}  // namespace dshc::cli
