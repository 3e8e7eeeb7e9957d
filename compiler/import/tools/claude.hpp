// The parts of the reader of Claude Code's settings. Each takes the settings with their layers merged.
#pragma once

#include "compiler/import/tools/calls.hpp"

namespace dshc::import {

/// Where relative paths start for the setting at `span`: "~/.claude" in the user's file, and otherwise ".".
std::string claude_root(const Draft& draft, const Span& span);

/// Adds to the draft the rules on tool calls, and the settings that let a command bypass the sandbox or the
/// prompts. Warns of those that Claude Code ignores.
void read_claude_permissions(Draft& draft, const Node& top);

/// Returns the hooks, and the other commands that Claude Code runs by itself.
std::vector<permissions::Hook> read_claude_hooks(Draft& draft, const Node& top);

}  // namespace dshc::import
