// `run --escalate`: putting the request to a person.
#pragma once

#include "cli/arguments/options.hpp"
#include "compiler/semantics/effective_policy.hpp"

namespace dshc::cli {

/// Why the mode that `--escalate` names may not be entered from `current`, or "" if that was approved.
std::string seek_approval(const Options& options, const EffectivePolicy& current);

}  // namespace dshc::cli
