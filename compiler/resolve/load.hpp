// The entry point of resolution: from the text of a policy to a Policy.
#pragma once

#include "compiler/host/host.hpp"
#include "compiler/policy/policy.hpp"
#include "grammar/diagnostics/diagnostic.hpp"

namespace dshc {

/// Directories in which a file that a policy names is looked for, besides the naming file's own.
using ModulePath = std::vector<std::string>;

/// Parses and resolves a policy, the files that it uses and its ceilings. Those files are read from `host`;
/// if that is null, the policy can name only modules of the standard library.
///
/// If this adds to `errors`, the result must not be checked or lowered. It is still needed to render the
/// errors, since it owns the text that their spans point into and knows which credentials to hide.
Policy load_policy(const Input& input, const Host* host, Diagnostics& errors,
                   const ModulePath& module_path = {});

}  // namespace dshc
