#include "cli/commands/commands.hpp"
#include "cli/lsp/framing.hpp"
#include "cli/lsp/server.hpp"
#include "runtime/platform/console.hpp"

namespace dshc::cli {

int lsp_command(const driver::Context& context, const Options& /*options*/) {
  const lsp::Server server = lsp::make_server(context);
  std::string input;
  for (;;) {
    while (const auto content = lsp::take_message(input)) {
      if (const auto status = server(*content)) return *status;
    }
    const std::string block = platform::read_available_input();
    // The protocol asks for status 1 if the editor goes away without `shutdown`.
    if (block.empty()) return kNo;
    input += block;
  }
}

}  // namespace dshc::cli
