// `dshc init`: writing a first policy.
#pragma once

#include "driver/context.hpp"

namespace dshc::driver {

/// Writes policy.dsh in the current directory: the starter, or a policy that uses `preset`. Throws Failure,
/// and changes nothing, if a file of that name exists.
/// Returns whether the file is the default policy, which it is at the top of a workspace.
bool init(const Context& context, const std::optional<std::string>& preset);

}  // namespace dshc::driver
