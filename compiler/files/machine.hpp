// The values that parameters have on this machine.
#pragma once

#include "compiler/host/file_system.hpp"
#include "compiler/semantics/effective_policy.hpp"

namespace dshc {

/// `given`, with relative paths made absolute, and a value from the machine for each other parameter that
/// has one there. Those of the policy's ceilings are included.
Values machine_values(const Policy& policy, const Values& given, const ProcessContext& process,
                      const FileSystem& files);

/// Throws Failure if a rule in force depends on a parameter that has no value.
void require_values(const EffectivePolicy& effective);

}  // namespace dshc
