// The screen that `show` prints.
#pragma once

#include "cli/render/output.hpp"
#include "driver/analysis/show.hpp"

namespace dshc::cli {

/// Unless `full`, paths that the standard library brings in share rows, and a long row ends in a count.
std::string render_overview(const driver::Overview& overview, bool full, const Style& style);

}  // namespace dshc::cli
