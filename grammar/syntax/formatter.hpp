#pragma once

#include "grammar/syntax/syntax.hpp"

namespace dshc {

/// The canonical layout of `source`, which parsed without error to `statements`. The result has been parsed
/// again: if it says anything else, or has lost a comment, this throws Failure.
std::string formatted(const Source& source, const std::vector<syntax::Statement>& statements);

}  // namespace dshc
