// The parser of the policy language, which turns the text of one file into a syntax tree.
#pragma once

#include <vector>

#include "grammar/diagnostics/diagnostic.hpp"
#include "grammar/syntax/syntax.hpp"

namespace dshc {

/// Parses a whole file, and appends any errors to `diagnostics`. After a syntax error, parsing resumes at the
/// next statement. No statement is left out of the result unless an error has been reported.
std::vector<syntax::Statement> parse(const Source& source, Diagnostics& diagnostics);

}  // namespace dshc
