// What the readers of agents' permission rules share.
#pragma once

#include "compiler/import/draft.hpp"
#include "compiler/permissions/permissions.hpp"

namespace dshc::import {

using permissions::CallRule;
using permissions::Ruling;
using CallRuleList = std::vector<CallRule>;

/// A rule of the form `Tool` or `Tool(argument)`.
struct WrittenCall {
  std::string tool;
  std::optional<std::string> argument;
};
/// Parses a rule. Returns nullopt if a bracket is not closed.
std::optional<WrittenCall> written_call(const std::string& text);
/// Parses the string `rule` as written_call() does, but throws BadDocument if a bracket is not closed.
WrittenCall required_call(const Node& rule);

/// A rule for an agent in which the strictest match wins.
CallRule strictest_wins(const Node& rule, Ruling ruling, std::vector<std::string> patterns);

/// The patterns for the calls of `tool` that the command `pattern` matches, if a final space and kAnyText
/// match the bare command too.
std::vector<std::string> command_patterns(std::string_view tool, const std::string& pattern);
/// Gives `rule` the patterns for calls of `tool` on what `glob` matches, in gitignore's notation, and on all
/// beneath that. `glob` starts with `./`, `~/` or `/`.
void add_path_patterns(CallRule& rule, std::string_view tool, const std::string& glob);

/// The kind of escape for a setting whose removal is a gain. Such an escape has Ruling::kDeny.
inline constexpr std::string_view kRemovalEscape = "without";

/// Adds an entry to Permissions::escapes, for a setting of a `kind` such as "hook" or "switch". In a diff, it
/// is a gain to add an allow or to lose a deny.
void add_escape(Draft& draft, std::string_view kind, const Node& setting, const std::string& description,
                Ruling ruling = Ruling::kAllow);
/// Makes it a gain to add, change or remove a setting whose effect dshc cannot tell.
void add_opaque_setting(Draft& draft, const Node& setting, const std::string& description);
/// Adds an escape if the setting `key` of `table` has one of `values`, which are separated by spaces.
void add_switch(Draft& draft, const Node& table, const char* key, std::string_view values,
                Ruling ruling = Ruling::kAllow);
/// Adds an escape for each member of a table of MCP servers, since the agent starts those unconfined.
void add_servers(Draft& draft, const Node& servers);
/// Makes any change count as a gain, in each setting that is neither about models and appearance nor
/// `modelled`. That is a regular expression for paths of keys, such as `permissions.allow`. A table that it
/// matches is skipped whole, so it must not match one whose keys are the tool's own.
void add_other_settings(Draft& draft, const Node& top, const std::string& modelled);

}  // namespace dshc::import
