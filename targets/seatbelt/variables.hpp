// The variables without which common programs fail under a profile. The wrapper and `dshc run` give each of
// them to the command, unless the policy sets it or passes the caller's value on.
#pragma once

#include "compiler/semantics/environment.hpp"

namespace dshc::seatbelt {

/// Variables to set to TMPDIR's value plus a suffix. zsh and Claude Code ignore TMPDIR itself, and would use
/// /tmp.
inline constexpr std::array<std::pair<const char*, const char*>, 2> kVariablesInTmpdir{
    {{"CLAUDE_CODE_TMPDIR", ""}, {"TMPPREFIX", "/zsh"}}};

/// The variable to set to the last component of a private TMPDIR. Java, `mktemp` and Apple's tools ask the
/// system for the user's temporary directory, and the system then answers with the subdirectory of this name.
inline constexpr const char* kTmpdirNameVariable = "DIRHELPER_USER_DIR_SUFFIX";

/// The variables above with their values. `effective` must have a value for TMPDIR.
Environment temporary_variables(const EffectivePolicy& effective, bool is_private);

/// What Java needs to reach `localhost`, and what it and git's ssh need to find the proxy, if there is one.
Environment network_variables(const EffectivePolicy& effective, std::optional<unsigned> proxy_port);

}  // namespace dshc::seatbelt
