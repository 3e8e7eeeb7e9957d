// `dshc fmt`: laying policies out in the canonical way.
#pragma once

#include "driver/context.hpp"

namespace dshc::driver {

struct FormatRequest {
  /// Policies, and directories to search for them. A pipe, or "-", is formatted to standard output.
  std::vector<std::string> paths;
  /// Whether to write nothing, and fail if a file would change.
  bool check_only = false;
};

struct FormatResult {
  /// kNo also if a file does not parse. That file is left alone, and the observer is told its errors.
  Status status = Status::kCannotAnswer;
  /// The files that were changed, or would be.
  std::vector<std::string> changed{};
};

/// If this throws Failure before all the files are staged, none has been changed.
FormatResult format_files(const Context& context, const FormatRequest& request);

/// The canonical layout of `source`; nothing if it does not parse.
std::optional<std::string> format_source(const Source& source);

}  // namespace dshc::driver
