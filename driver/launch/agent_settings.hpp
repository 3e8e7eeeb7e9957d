// What `run` does so that the agents of a policy's modules work in the sandbox, and what it warns of.
#pragma once

#include "driver/launch/substitutes.hpp"
#include "driver/programs/agents.hpp"

namespace dshc::driver {

/// Copies of the agents' settings, with the first questions answered and without keys. Makes on the host the
/// files that an agent cannot start without, and a blank for each copy that has no file to stand in for.
Substitutes prepare_agent_settings(const Context& context, const AgentStart& start);

/// Warns of settings that are hidden, can be written or hold a credential. `start` has the policy as it is
/// enforced, `inside` is the command's environment, and `shown` is what the sandbox does substitute. Throws
/// Failure if a credential's own key could be read.
void check_agent_settings(const AgentStart& start, const Environment& inside, const Substitutes& shown,
                          Diagnostics& findings);

/// Says what to switch off, if `command` starts an agent whose own sandbox is on.
std::optional<std::string> nested_sandbox(const User& user, const std::vector<std::string>& command);

/// Leaves out the writes that an agent tries at every start, and does without.
std::vector<runtime::Denial> without_routine_writes(const User& user, std::vector<runtime::Denial> denials);

}  // namespace dshc::driver
