// The parts of the reader of Claude Code's settings. Each takes the settings with their layers merged.
#pragma once

#include "compiler/import/tools/calls.hpp"

namespace dshc::import {

/// Where relative paths start for the setting at `span`: "~/.claude" in the user's file, and otherwise ".".
std::string claude_root(const Draft& draft, const Span& span);

/// Reads the rules, and what else lets a command past the sandbox or the prompts, besides `escapes`. Warns of
/// those that Claude Code ignores.
permissions::Permissions read_claude_permissions(Draft& draft, const Node& top, CallRuleList escapes);

/// Adds the hooks, and the other commands that Claude Code runs by itself.
void read_claude_hooks(Draft& draft, const Node& top, std::vector<permissions::Hook>& hooks,
                       CallRuleList& escapes);

}  // namespace dshc::import
