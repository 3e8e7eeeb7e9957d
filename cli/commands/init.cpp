#include "driver/authoring/init.hpp"

#include "cli/commands/commands.hpp"
#include "cli/render/output.hpp"
#include "grammar/support/text.hpp"

namespace dshc::cli {

int init_command(const driver::Context& context, const Options& options) {
  const bool is_default = driver::init(context, optional_operand(options));
  print(sformat("wrote policy.dsh; see what it allows with `dshc show{}`\n", is_default ? "" : " policy.dsh"),
        Stream::kErr);
  return kFine;
}

}  // namespace dshc::cli
