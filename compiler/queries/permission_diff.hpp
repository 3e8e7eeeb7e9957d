// Compares what two versions of an agent's settings say apart from the sandbox.
#pragma once

#include "compiler/queries/diff.hpp"

namespace dshc {

/// The tool calls that `wider` treats more permissively than `narrower`, on the axis "tool", and what else it
/// lets past the sandbox or the prompts, on the axis "escape". Empty unless both are settings of one tool.
/// Sets `truncated` if there are too many to list. Throws OutOfBudget.
std::vector<Change> permission_changes(const Policy& wider, const Policy& narrower, Systems systems,
                                       bool& truncated);

}  // namespace dshc
