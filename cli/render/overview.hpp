// The screen that `show` prints.
#pragma once

#include "cli/render/output.hpp"
#include "compiler/queries/outline.hpp"

namespace dshc::cli {

struct OverviewLayout {
  /// Whether every path has a row of its own. Otherwise similar paths share a row, which ends in a count if
  /// they do not all fit.
  bool full;
  std::size_t width;
};

/// `paths` is the outline of `effective`.
std::string render_overview(const EffectivePolicy& effective, const std::vector<OutlineNode>& paths,
                            const OverviewLayout& layout, const Style& style);

}  // namespace dshc::cli
