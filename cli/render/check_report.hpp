// The result of `check`, in each of its formats.
#pragma once

#include "cli/render/output.hpp"
#include "driver/analysis/check.hpp"

namespace dshc::cli {

/// `format` is "text", "json", "sarif" or "github". The findings go to standard output. Why a file could not
/// be checked goes to standard error too, whatever the format.
void print_check_report(const driver::CheckResult& result, const driver::Choices& choices,
                        std::string_view format, const Host& host);

}  // namespace dshc::cli
