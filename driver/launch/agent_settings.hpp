// What `run` does so that the agents of a policy's modules work in the sandbox, and what it warns of.
#pragma once

#include "driver/launch/substitutes.hpp"
#include "driver/programs/agents.hpp"

namespace dshc::driver {

/// Returns copies of the agents' settings, with the questions of a first start answered and without keys. On
/// the host, it makes the files that an agent cannot start without, and a blank file wherever a copy needs
/// one to be mounted over.
Substitutes prepare_agent_settings(const Context& context, const AgentStart& start);

/// Warns of settings that are hidden, can be written or hold a credential. `start` has the policy as it is
/// enforced, `inside` is the command's environment, and `shown` is what the sandbox does substitute. Throws
/// Failure if a credential's own key could be read.
void check_agent_settings(const AgentStart& start, const Environment& inside, const Substitutes& shown,
                          Diagnostics& findings);

/// Says what to switch off, if `command` starts an agent whose own sandbox is on.
std::optional<std::string> nested_sandbox(const User& user, const std::vector<std::string>& command);

/// `denials` without the writes that an agent tries at every start and does not need.
std::vector<runtime::Denial> without_routine_writes(const User& user, std::vector<runtime::Denial> denials);

}  // namespace dshc::driver
