// The rules of a profile by which a process can have something run outside the sandbox.
#pragma once

#include "compiler/import/draft.hpp"
#include "compiler/import/sbpl/profile.hpp"

namespace dshc::sbpl {

/// Adds those of `rules` to the draft's escapes, and warns of each rule that starts a program without the
/// sandbox. `allows_only` leaves the denies out. It is for a profile that dshc has compiled, whose source
/// policy has no counterpart to those denies.
void add_escapes(import::Draft& draft, const std::vector<Rule>& rules, bool allows_only);

}  // namespace dshc::sbpl
