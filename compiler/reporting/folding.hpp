// Says a thing once, where one fault is found in many rules of another tool's file.
#pragma once

#include "grammar/diagnostics/diagnostic.hpp"

namespace dshc {

/// Keeps the first of the findings that share a code and a topic. It counts the others, and points to some of
/// them.
Diagnostics folded(Diagnostics findings);

}  // namespace dshc
