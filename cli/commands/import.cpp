#include "driver/authoring/import.hpp"

#include "cli/commands/commands.hpp"
#include "cli/render/output.hpp"

namespace dshc::cli {

int import_command(const driver::Context& context, const Options& options) {
  const auto policy =
      driver::import_settings(context, {options.operands.front(), options.from, options.strict});
  if (!policy) return kNo;
  print(*policy);
  return kFine;
}

}  // namespace dshc::cli
