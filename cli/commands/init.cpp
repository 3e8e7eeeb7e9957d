#include "driver/authoring/init.hpp"

#include "cli/commands/commands.hpp"
#include "cli/render/output.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::cli {

int init_command(const driver::Context& context, const Options& options) {
  const driver::InitResult result = driver::init(context, {optional_operand(options), options.agent});
  const std::string_view operand = result.is_default ? "" : " policy.dsh";
  std::string text;
  for (const std::string& line : result.found) text += printable(line) + "\n";
  text += sformat("wrote policy.dsh; see what it allows with `dshc show{}`\n", operand);
  if (!result.agent_command.empty())
    text += sformat("start the agent with `dshc run{} -- {}`\n", operand, result.agent_command);
  print(text, Stream::kErr);
  return kFine;
}

}  // namespace dshc::cli
