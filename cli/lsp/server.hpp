// The language server. A document's text is the editor's; the files that it uses are read from disk.
#pragma once

#include <functional>
#include <optional>
#include <string>

namespace dshc::lsp {

/// Takes the content of one message, and prints any answers. Returns the exit status once the editor has
/// asked for the end.
using Server = std::function<std::optional<int>(const std::string& content)>;
Server make_server();

}  // namespace dshc::lsp
