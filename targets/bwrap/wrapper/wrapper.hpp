// bwrap's portable `sh` format: a script that does at launch what view_of() and plan_mounts() do in dshc. Its
// fixed parts are the *.sh files in this folder.
#pragma once

#include "targets/bwrap/bwrap.hpp"

namespace dshc::bwrap {

/// Returns the script, and records the gaps that only this format has. `options` are those that do not depend
/// on files.
std::string write_wrapper(const Request& request, const Options& options, Gaps& gaps);

}  // namespace dshc::bwrap
