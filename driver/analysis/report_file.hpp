// `-o` of `show` and `diff`: saving a report in a file.
#pragma once

#include "driver/context.hpp"

namespace dshc::driver {

/// Writes `report` to `path`, all at once. Throws Failure rather than overwrite any policy, any dshc.yaml, or
/// one of `inputs`, which are the files that the report was made from.
void save_report(const Context& context, const std::string& path, std::string report,
                 const std::vector<std::string>& inputs);

}  // namespace dshc::driver
