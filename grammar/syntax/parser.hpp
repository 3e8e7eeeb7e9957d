#pragma once

#include <vector>

#include "grammar/diagnostics/diagnostic.hpp"
#include "grammar/syntax/syntax.hpp"

namespace dshc {

/// Parses a whole file, going on after a mistake. Every statement is either in the result or has an
/// error in `diagnostics`.
std::vector<syntax::Statement> parse(const Source& source, Diagnostics& diagnostics);

}  // namespace dshc
