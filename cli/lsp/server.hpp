// The language server. A document's text is the editor's; the files that it uses are read from disk.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "driver/context.hpp"

namespace dshc::lsp {

/// Takes the content of one message, and prints any answers. Returns the exit status once the editor has
/// asked for the end.
using Server = std::function<std::optional<int>(const std::string& content)>;
Server make_server(const driver::Context& context);

}  // namespace dshc::lsp
