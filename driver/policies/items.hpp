// Writes real paths as the items of a statement that dshc suggests or writes.
#pragma once

#include "compiler/semantics/bound_policy.hpp"

namespace dshc::driver {

/// The directory for which the item of `path` has a parameter, or "".
std::string parameter_directory_above(const BoundPolicy& bound, std::string_view path);

/// A glob that a policy can hold, and that matches `name`. A character that no policy may contain, such as
/// a control character, is matched by a bracket of all but the printable ones of ASCII.
std::vector<Piece> pieces_for(std::string_view name);

/// The quoted item for a pattern whose characters a policy can hold. It starts at the workspace if it lies in
/// that, and else at the nearest directory that a parameter names, if there is one.
std::string item_for(const BoundPolicy& bound, const Pattern& pattern);
/// The same for a canonical `path`, with pieces_for() each of its names.
std::string item_for(const BoundPolicy& bound, const std::string& path);

}  // namespace dshc::driver
