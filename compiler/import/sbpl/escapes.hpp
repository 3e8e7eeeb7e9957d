// The rules of a profile by which a process can have something run outside the sandbox.
#pragma once

#include "compiler/import/draft.hpp"
#include "compiler/import/sbpl/profile.hpp"

namespace dshc::sbpl {

/// Gives them to the draft as escapes, and warns of each program that is freed by name.
void add_escapes(import::Draft& draft, const std::vector<Rule>& rules);

}  // namespace dshc::sbpl
