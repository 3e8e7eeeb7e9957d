#include "cli/commands/commands.hpp"
#include "cli/lsp/framing.hpp"
#include "cli/lsp/server.hpp"
#include "runtime/platform/console.hpp"

namespace dshc::cli {

namespace {

/// "" once the editor has gone: at the end of standard input, or if that cannot be read.
std::string next_input() {
  try {
    return platform::read_available_input();
  } catch (const Failure&) {
    return "";
  }
}

}  // namespace

int lsp_command(const driver::Context& context, const Options& /*options*/) {
  const lsp::Server server = lsp::make_server(context);
  std::string input;
  for (;;) {
    while (const auto content = lsp::take_message(input)) {
      if (const auto status = server(*content)) return *status;
    }
    const std::string block = next_input();
    // The protocol asks for status 1 if the editor goes away without `shutdown`.
    if (block.empty()) return kNo;
    input += block;
  }
}

}  // namespace dshc::cli
