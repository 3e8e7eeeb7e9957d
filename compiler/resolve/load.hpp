#pragma once

#include "compiler/policy/policy.hpp"
#include "compiler/resolve/input.hpp"
#include "grammar/diagnostics/diagnostic.hpp"

namespace dshc {

/// Parses and resolves a policy, the files it uses and its ceilings. If this adds to `errors`, the result
/// is good only for keeping their spans alive and for hiding credentials.
Policy load_policy(const Input& input, Diagnostics& errors);

}  // namespace dshc
