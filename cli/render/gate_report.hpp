// The result of `diff --base`, in each of its formats.
#pragma once

#include "cli/render/output.hpp"
#include "driver/gate/gate.hpp"

namespace dshc::cli {

/// `format` is "text", "json" or "markdown".
std::string gate_report(const driver::GateResult& result, std::string_view format, const Style& style);

}  // namespace dshc::cli
