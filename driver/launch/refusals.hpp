// Puts into words what the broker, the live view or the proxy has refused. A program may go on after a
// refused write and end with status 0, as `git checkout` does, and its user would never learn that the work
// is incomplete.
#pragma once

#include "compiler/files/view.hpp"
#include "driver/context.hpp"
#include "runtime/events/connection.hpp"

namespace dshc::driver {

/// One line on the writes among `denials` that a deny has stopped, with the rule of each; nothing if there
/// are none.
std::optional<std::string> stopped_writes(const Context& context, const FileView& view,
                                          const std::vector<runtime::Denial>& denials);

/// One line on the programs among `denials` that the policy lets run, but that the broker could give no rule.
std::optional<std::string> stopped_programs(const FileView& view,
                                            const std::vector<runtime::Denial>& denials);

/// One line on those of `failed` that the policy has refused, and one on the others.
std::optional<std::string> stopped_connections(const std::vector<runtime::FailedConnection>& failed);
std::optional<std::string> broken_connections(const std::vector<runtime::FailedConnection>& failed);

}  // namespace dshc::driver
