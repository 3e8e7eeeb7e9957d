// `dshc build`: compiling every output that dshc.yaml lists.
#pragma once

#include "driver/context.hpp"

namespace dshc::driver {

struct BuildRequest {
  /// By default the nearest dshc.yaml.
  std::optional<std::string> project{};
  /// Whether to write nothing, and fail if an output is missing or stale.
  bool check_only = false;
  /// See Choices.
  bool strict = false;
  bool quiet = false;
};

struct BuildResult {
  struct Output {
    std::string path;
    /// Where the project file lists the output, as "file:line:column".
    std::string place;
  };

  Status status = Status::kCannotAnswer;
  /// The outputs that were missing or stale. They have now been written, unless the request was only to
  /// check.
  std::vector<Output> stale{};
  /// The number of outputs that the project lists.
  std::size_t outputs = 0;
};

/// Writes all the stale outputs or none: if any policy is refused, nothing is written or compared, and the
/// observer is told so.
BuildResult build(const Context& context, const BuildRequest& request);

}  // namespace dshc::driver
