// Text that a sandbox shows in place of a file's own. It is mounted over the file, which therefore has to
// exist.
#pragma once

#include "compiler/semantics/effective_policy.hpp"
#include "driver/context.hpp"

namespace dshc::driver {

/// The text to show for each file, by the file's real path.
using Substitutes = std::map<std::string, std::string>;

/// Writes `blank` to `path` if that is missing, in a directory that exists or that the command could make.
/// Returns the real path, or "" if there is no regular file that the command cannot redirect.
std::string ensure_file(const Context& context, const EffectivePolicy& effective, const std::string& path,
                        const std::string& blank);

}  // namespace dshc::driver
