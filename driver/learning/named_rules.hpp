// The rules for endpoints and services. Each of those gets one of its own, since a wildcard for a host's name
// would take in other people's hosts.
#pragma once

#include "driver/learning/proposal.hpp"

namespace dshc::driver {

/// `ports` are those on which the command has served.
void propose_named(const Rehearsal& rehearsal, const std::set<std::string_view>& ports, const Bans& bans,
                   Revision& revision, Leftovers& leftovers);

}  // namespace dshc::driver
