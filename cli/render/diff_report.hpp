// The result of `diff`, in each of its formats.
#pragma once

#include "cli/render/output.hpp"
#include "compiler/queries/diff.hpp"

namespace dshc::cli {

/// `format` is "text", "json" or "markdown".
std::string diff_report(const Policy& before, const Policy& after, const Difference& difference,
                        std::string_view format, const Style& style);

}  // namespace dshc::cli
