#include <unistd.h>

#include <cerrno>

#include "cli/arguments/options.hpp"
#include "cli/lsp/framing.hpp"
#include "cli/lsp/server.hpp"
#include "cli/render/output.hpp"

namespace dshc::cli {

int lsp_command(const Options& /*options*/) {
  const lsp::Server server = lsp::make_server();
  std::string input;
  std::vector<char> block(65536);
  for (;;) {
    while (const auto content = lsp::take_message(input)) {
      if (const auto status = server(*content)) return *status;
    }
    const ssize_t size = read(STDIN_FILENO, block.data(), block.size());
    if (size == 0 || (size < 0 && errno != EINTR)) return kNo;
    input.append(block.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  }
}

}  // namespace dshc::cli
