// What an agent's settings say apart from the sandbox: which tool calls need no approval, and what runs
// unconfined.
#pragma once

#include "compiler/permissions/call_rules.hpp"

namespace dshc::permissions {

/// Whether an agent applies its rules to the commands inside a script such as that of `sh -c`: not at all,
/// only to see whether one is restricted, or to require that each is allowed.
enum class ScriptInspection { kNone, kForDenies, kForAllows };

/// Describes how one agent interprets its permission rules. The handling of commands was observed by running
/// each agent, except for Cursor, whose documentation was followed.
struct Dialect {
  /// Its names for the tools that run a command, read a file and change one.
  std::string_view shell_tool;
  std::string_view read_tool{};
  std::string_view edit_tool{};
  /// Returns the help for making the agent ask before every command that starts with `words`, which may be
  /// none.
  std::string (*how_to_ask)(const std::vector<std::string>& words);
  /// The help for a rule that another one outranks.
  std::string_view how_to_outrank =
      "remove it, or narrow the other rule, since the stricter of two always wins";
  /// The help for confining commands, or "" if the same file cannot.
  std::string_view how_to_confine{};
  /// Prefixes of command lines, separated by commas, for which the agent asks even if a wildcard rule allows
  /// them.
  std::string_view always_asks{};
  ScriptInspection scripts = ScriptInspection::kNone;
  /// Rules see only the parts of a line between `|`, `&&` and the like.
  bool splits_lines = false;
  /// Programs such as `cat` need no allow.
  bool runs_readers_unasked = false;
  bool allows_by_default = false;
};

/// Whether a sandbox holds the commands that the agent runs.
enum class Containment { kNone, kSandboxed, kSandboxedUnlessAllowed };

/// A command that the agent runs by itself, outside any sandbox.
struct Hook {
  Span span;
  std::string command;
  /// It runs before shell commands, and may refuse them.
  bool guards_commands = false;
};

/// Two kinds of entry in Permissions::escapes, where the kind takes the place of a tool's name: an MCP
/// server, and a setting whose effect dshc cannot tell. The name of such a rule is the setting's key, a
/// space, and its whole value, which may hold a password.
inline constexpr std::string_view kServerEscape = "server";
inline constexpr std::string_view kOpaqueEscape = "setting";

struct Permissions {
  /// Null if there are no `calls`.
  const Dialect* dialect = nullptr;
  Containment containment = Containment::kNone;
  /// The rules of the main agent, under "", and those of each sub-agent or mode that has its own.
  std::map<std::string, CallRules> calls{};
  /// The settings that let something bypass the sandbox or the prompts, expressed as rules so that two
  /// versions can be compared. An excluded command is a call of the shell tool. A hook, server or switch is a
  /// call of the made-up tool "hook", "server" or "switch". A hook that may refuse calls also has a deny
  /// here, so that removing it counts as a loosening.
  CallRules escapes{};
  std::vector<Hook> hooks{};
};

}  // namespace dshc::permissions
