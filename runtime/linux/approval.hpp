// Asking a person. Each of these returns why the answer is no, or "" if it is yes.
#pragma once

#include "compiler/files/machine.hpp"
#include "compiler/semantics/effective_policy.hpp"

namespace dshc::runtime {

/// Shows `prompt` on the controlling terminal, and waits for a line that is typed after it.
std::string ask_at_terminal(const std::string& prompt, unsigned timeout);

/// Runs `program` unconfined, with `request` as its standard input, unless a mode of the policy could write
/// it.
std::string ask_approver(const EffectivePolicy& effective, const ProcessContext& process,
                         const std::string& program, const std::string& request, unsigned timeout);

}  // namespace dshc::runtime
