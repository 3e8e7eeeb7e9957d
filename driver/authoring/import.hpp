// `dshc import`: writing a policy that allows what another tool's settings do.
#pragma once

#include "driver/context.hpp"

namespace dshc::driver {

struct ImportRequest {
  std::string path;
  /// See PolicyLoader::load_any.
  std::optional<std::string> from{};
  /// Whether to refuse a file that does not do what it seems to, or of which something is not carried over.
  bool strict = false;
};

/// The text of the policy; nothing if the file is refused. The observer is told the findings in both cases.
std::optional<std::string> import_settings(const Context& context, const ImportRequest& request);

}  // namespace dshc::driver
