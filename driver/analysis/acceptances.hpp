// Applies the `accept` entries of dshc.yaml to the findings in another tool's file, which has no place for
// them itself.
#pragma once

#include "driver/policies/loading.hpp"

namespace dshc::driver {

/// Removes the accepted findings, and returns the entries that have applied. Adds the mistakes in `projects`;
/// and if every mode and system was checked, a warning for each entry about this file that has not applied.
std::vector<ProjectAcceptance> apply_acceptances(const Host& host,
                                                 const std::vector<const Project*>& projects,
                                                 const Policy& policy, bool is_whole_check,
                                                 Diagnostics& findings);

}  // namespace dshc::driver
