// Loads another tool's settings as a policy. The policy describes what the tool enforces, which is not always
// what its file appears to say.
#pragma once

#include "compiler/import/detection.hpp"

namespace dshc::import {

/// Translates the file into the policy language, and loads that as load_policy does. The result has
/// Policy::imported set.
Policy load(const Input& input, Tool tool, Diagnostics& errors, const Surroundings& surroundings = {});

}  // namespace dshc::import
