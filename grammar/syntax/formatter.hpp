// The formatter behind `dshc fmt`.
#pragma once

#include "grammar/syntax/syntax.hpp"

namespace dshc {

/// Returns the text of `source` in the standard format. `statements` must be the result of parsing `source`
/// without errors. As a safeguard the formatted text is parsed again, and Failure is thrown if its statements
/// or comments differ from the original's.
std::string formatted(const Source& source, const std::vector<syntax::Statement>& statements);

}  // namespace dshc
