// What `run` does so that agents and toolchains work in a sandbox, and what it warns of when they will not
// work as they do outside.
#pragma once

#include "driver/context.hpp"
#include "driver/programs/agents.hpp"
#include "runtime/events/denials.hpp"

namespace dshc::driver {

/// By real path, the text that a sandbox is to show in place of a file's own.
using Substitutes = std::map<std::string, std::string>;

/// Copies of the settings of the policy's agents, with the first questions answered and without keys, and of
/// the toolchains' settings that the policy has moved. Makes on the host the files that an agent cannot start
/// without, and a blank for each copy that has no file to stand in for. `inside` is the command's
/// environment.
Substitutes prepare_settings(const Context& context, const Occasion& occasion, const Environment& inside);

/// Adds the findings `hidden-setting` and `key-in-settings`. `shown` is what the sandbox does substitute, and
/// `occasion` has the policy as it is enforced. Throws Failure if a credential's own key could be read.
void check_settings(const Occasion& occasion, const std::vector<std::string>& command,
                    const Environment& inside, const Substitutes& shown, Diagnostics& findings);

/// Says what to switch off, if `command` starts an agent whose own sandbox is on.
std::optional<std::string> nested_sandbox(const User& user, const std::vector<std::string>& command);

/// Leaves out the writes that an agent tries at every start, and does without.
std::vector<runtime::Denial> without_routine(const User& user, std::vector<runtime::Denial> denials);

}  // namespace dshc::driver
