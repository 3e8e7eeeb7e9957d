// Completion in the language server: the keywords and names that fit at the cursor.
#pragma once

#include "cli/lsp/symbols.hpp"

namespace dshc::lsp {

/// What may be typed at an offset of the policy's own file.
std::vector<Json> completions(const Symbols& symbols, std::size_t offset);

}  // namespace dshc::lsp
