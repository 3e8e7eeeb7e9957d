// The rules of a profile by which a process can have something run outside the sandbox.
#pragma once

#include "compiler/import/draft.hpp"
#include "compiler/import/sbpl/profile.hpp"

namespace dshc::sbpl {

/// Gives them to the draft as escapes, and warns of each program that is freed by name.
/// `allows_only` leaves the denies out, for a profile that dshc has made: its policy has no counterpart to
/// them.
void add_escapes(import::Draft& draft, const std::vector<Rule>& rules, bool allows_only);

}  // namespace dshc::sbpl
