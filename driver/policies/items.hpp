// Writes real paths as the items of a statement that dshc suggests or writes.
#pragma once

#include "compiler/semantics/bound_policy.hpp"

namespace dshc::driver {

/// The quoted item that covers the canonical `path` and no more, from the workspace or the home directory if
/// it lies in one.
std::string item_for(const BoundPolicy& bound, const std::string& path);

}  // namespace dshc::driver
