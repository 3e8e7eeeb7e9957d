#include "driver/authoring/init.hpp"

#include "cli/commands/commands.hpp"
#include "cli/render/output.hpp"

namespace dshc::cli {

int init_command(const driver::Context& context, const Options& options) {
  driver::init(context, optional_operand(options));
  print("wrote policy.dsh; see what it allows with `dshc show policy.dsh`\n", Stream::kErr);
  return kFine;
}

}  // namespace dshc::cli
