#pragma once

#include "cli/arguments/options.hpp"
#include "cli/render/annotations.hpp"
#include "cli/render/output.hpp"

namespace dshc::cli {

/// Collects the findings of many policies. One in a file that several of them use is kept once.
class CheckReport {
 public:
  explicit CheckReport(const Options& options);

  void add(const Policy& policy, Diagnostics findings);
  /// For a file that could not be checked.
  void fail(const Failure& failure);
  /// Prints the report, and returns the exit status.
  int finish();

 private:
  const Options& options_;
  std::string format_;
  Sarif sarif_;
  Style style_{Stream::kOut};
  std::size_t policies_ = 0;
  std::set<std::string> seen_;
  std::map<Severity, std::size_t> counts_;
  std::string text_;
  std::vector<Json> diagnostics_;
  std::vector<Json> accepted_;
  std::vector<std::string> failures_;
};

}  // namespace dshc::cli
