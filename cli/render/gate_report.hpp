// The result of `diff --base`, in each of its formats.
#pragma once

#include "cli/render/output.hpp"
#include "driver/gate/gate.hpp"

namespace dshc::cli {

/// `format` is "text", "json" or "markdown".
std::string gate_report(const driver::GateResult& result, std::string_view format, const Style& style);

/// The relation that `diff` gives, or else "not compared", "new" or "may be wider".
std::string_view verdict_of(const driver::Judgement& judgement);
/// What a reviewer has to look at besides the gains.
std::vector<std::string> reasons_of(const driver::Judgement& judgement);
/// The report's last sentence: how much was compared, and the outcome.
std::string conclusion_of(const driver::GateResult& result);

}  // namespace dshc::cli
