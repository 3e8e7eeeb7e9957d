// Where the report of `show` or `diff` goes: to the file of `-o`, or else to standard output.
#pragma once

#include "cli/arguments/options.hpp"
#include "cli/render/output.hpp"
#include "driver/analysis/report_file.hpp"

namespace dshc::cli {

inline Style report_style(const driver::Context& context, const Options& options) {
  return options.output ? Style() : Style(context.host, Stream::kOut);
}

/// `inputs` are the files that `report` was made from, which it must not replace. Throws Failure.
inline void deliver_report(const driver::Context& context, const Options& options, std::string report,
                           const std::vector<std::string>& inputs) {
  if (!options.output) return print(report);
  driver::save_report(context, *options.output, std::move(report), inputs);
}

}  // namespace dshc::cli
