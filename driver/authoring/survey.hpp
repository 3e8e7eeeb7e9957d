// Looks at the project and the machine, and adds to a draft what their programs need.
#pragma once

#include "driver/authoring/draft.hpp"
#include "driver/programs/agents.hpp"

namespace dshc::driver {

/// Returns a sentence for each thing that was found. Only with an `agent` is any host opened.
std::vector<std::string> survey(Draft& draft, const std::optional<Agent>& agent);

}  // namespace dshc::driver
