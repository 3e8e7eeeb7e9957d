#include "driver/launch/proxy.hpp"

#include "cli/commands/commands.hpp"

namespace dshc::cli {

int proxy_command(const driver::Context& context, const Options& options) {
  return exit_status(driver::serve_proxy(
      context, {options.operands.front(), choices_of(options), options.port.value_or(0), options.timeout}));
}

}  // namespace dshc::cli
