// Merges repeated findings, for another tool's file in which many rules have the same fault.
#pragma once

#include "grammar/diagnostics/diagnostic.hpp"

namespace dshc {

/// Keeps the first of the findings that share a code and a topic. It counts the others, and points to some of
/// them.
Diagnostics folded(Diagnostics findings);

}  // namespace dshc
