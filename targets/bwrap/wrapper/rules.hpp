// A policy's path rules as shell functions, for the portable wrapper. search.sh explains the groups of
// patterns that they look for, and mounts.sh how they decide on a path.
#pragma once

#include "targets/bwrap/wrapper/parameters.hpp"

namespace dshc::bwrap {

/// Defines `look_for_patterns`, `find_candidates`, `may_read`, `may_write` and `may_connect`. `effective`
/// must be in Layout::kAtLaunch.
///
/// `dshc run` proves again on each machine that no link or value leads to a secret, past an `assert deny` or
/// beyond a ceiling, and else refuses. The wrapper cannot prove anything, so it enforces those as rules.
std::string write_rules(const EffectivePolicy& effective, LaunchParameters& parameters);

}  // namespace dshc::bwrap
