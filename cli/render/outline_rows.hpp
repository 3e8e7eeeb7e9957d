// Groups the nodes of an outline into rows, for the tree of `show` and the access map of its page.
#pragma once

#include "compiler/queries/outline.hpp"

namespace dshc::cli {

using OutlineNodes = std::vector<const OutlineNode*>;
/// The nodes that share one line. It is never empty.
using OutlineRow = OutlineNodes;

OutlineNodes pointers_to(const std::vector<OutlineNode>& nodes);

/// Where a pattern comes from: the set through which a rule names it, else its standard module, else the
/// place of the user's rule.
std::string source_of(const Item& item);

/// Leaves from the standard library that have the same rights and the same source share a row, to keep the
/// tree short. With `joins_floating`, so do its patterns that start with `**` and have exceptions beneath
/// them. Every other node has a row of its own.
std::vector<OutlineRow> rows_of_outline(const OutlineNodes& nodes, bool joins_floating);

/// A row of its own for every node.
std::vector<OutlineRow> row_for_each(const OutlineNodes& nodes);

/// The children of all the row's nodes, without repetitions.
OutlineNodes children_of_row(const OutlineRow& row);

}  // namespace dshc::cli
