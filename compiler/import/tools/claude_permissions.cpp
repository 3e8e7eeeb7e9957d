// Reads the `permissions` of Claude Code's settings. The behaviour was checked against Claude Code 2.1.358.
#include <re2/re2.h>

#include "compiler/import/tools/claude.hpp"
#include "compiler/sets/budget.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::import {
namespace {

using permissions::call_of, permissions::kAnyText, permissions::star_pattern;

std::string ask_in_claude(const std::vector<std::string>& words) {
  return words.empty() ? "allow single commands in its place"
                       : sformat("add \"Bash({} *)\" to `permissions.ask`", join(words, " "));
}

constexpr permissions::Dialect kClaudeCode{
    .shell_tool = "Bash",
    .read_tool = "Read",
    .edit_tool = "Edit",
    .how_to_ask = ask_in_claude,
    .how_to_confine = R"(turn the sandbox on, with "sandbox": {"enabled": true})",
    .always_asks = "awk ,find ,eval ",
    .scripts = permissions::ScriptInspection::kForDenies,
    .splits_lines = true,
    .runs_readers_unasked = true};

/// The tool whose rules stand in for a path on `tool`, or "" if `tool` takes no path or has its own rules.
std::string stand_in_for(const std::string& tool) {
  if (tool == "Write" || tool == "MultiEdit" || tool == "NotebookEdit") return "Edit";
  return tool == "Glob" || tool == "Grep" ? "Read" : "";
}

/// Whether a path with one leading slash was surely meant to be absolute.
bool looks_absolute(const std::string& path) {
  static const RE2 kTops(
      "/(Users|home|root|etc|usr|var|opt|tmp|private|proc|sys|dev|boot|sbin|lib64|mnt|System|Library|"
      "Applications|Volumes)(/.*)?");
  return RE2::FullMatch(path, kTops);
}

std::vector<std::string> bash_patterns(std::string command) {
  if (command.ends_with(":*")) command[command.size() - 2] = ' ';
  return command_patterns("Bash", star_pattern(command));
}

class PermissionReader {
 public:
  PermissionReader(Draft& draft, const Node& settings) : draft_(draft), settings_(settings) {}

  permissions::CallRules run() {
    for (const auto& [list, ruling] :
         {std::pair{"allow", Ruling::kAllow}, {"ask", Ruling::kAsk}, {"deny", Ruling::kDeny}}) {
      for (const Node& rule : settings_[list].elements()) read_rule(rule, ruling);
    }
    const Node& mode = settings_["defaultMode"];
    if (mode.text == "bypassPermissions" && settings_["disableBypassPermissionsMode"].text != "disable")
      rules_.push_back(strictest_wins(mode, Ruling::kAllow, {{kAnyText, permissions::kArgument, kAnyText}}));
    permissions::CallRules calls(std::move(rules_));
    warn_of_unconsulted(calls);
    return calls;
  }

 private:
  void ignore(const Node& rule, const std::string& topic, const std::string& message, const std::string& help,
              std::optional<std::string> witness = std::nullopt) {
    draft_.report({.code = Code::kIgnoredRule,
                   .span = rule.span,
                   .message = message,
                   .help = help,
                   .witness = std::move(witness),
                   .topic = topic});
  }

  void read_rule(const Node& rule, Ruling ruling) {
    const auto call = written_call(rule.string());
    if (!call)
      return draft_.warn(Code::kRejectedSetting, rule.span, "this rule does not end with its closing bracket",
                         "end it with `)`");
    if (!has_usable_tool(rule, call->tool, ruling)) return;
    const std::string argument = call->argument.value_or("*");
    CallRule result = strictest_wins(rule, ruling, {});
    if (argument == "*" || argument.empty()) {
      const std::string tool = star_pattern(call->tool);
      result.patterns = {call_of(tool, std::string{kAnyText})};
      // The name of a server stands for all its tools.
      if (tool.starts_with("mcp__") && tool.find("__", 5) == std::string::npos)
        result.patterns.push_back(call_of(tool + "__" + kAnyText, std::string{kAnyText}));
    } else if (call->tool == "Bash") {
      result.patterns = bash_patterns(argument);
      if (argument.ends_with(" :*"))
        ignore(rule, "space", "the space before `:*` makes this match only a command with two spaces there",
               sformat("write \"Bash({}*)\"", argument.substr(0, argument.size() - 2)),
               argument.substr(0, argument.size() - 2) + "x");
    } else if (call->tool == "Read" || call->tool == "Edit") {
      add_path_patterns(result, call->tool, glob_of(rule, argument, ruling));
      if (looks_absolute(argument))
        ignore(rule, "slash",
               sformat("one `/` starts at the settings' own root, so this misses `{}`", example(argument)),
               sformat("write \"{}(/{})\"", call->tool, argument), example(argument));
    } else if (!stand_in_for(call->tool).empty()) {
      unconsulted_.emplace_back(&rule, ruling);
      return;
    } else {
      result.patterns = {call_of(star_pattern(call->tool), star_pattern(argument))};
      // Such a wildcard stays within one label, so the pattern is too wide.
      if (call->tool == "WebFetch" &&
          argument.find('*', std::string_view("domain:*").size()) != std::string::npos)
        result.test = [](std::string_view /*call*/) { return false; };
      if (call->tool == "WebFetch" && !argument.starts_with("domain:"))
        ignore(rule, "fetch", "a rule on `WebFetch` takes only `domain:` and a host",
               "write \"WebFetch(domain:HOST)\"");
    }
    rules_.push_back(std::move(result));
  }

  bool has_usable_tool(const Node& rule, const std::string& tool, Ruling ruling) {
    static const RE2 kToolsOfServer("mcp__[^*]+__.*");
    if (ruling == Ruling::kAllow && tool.find('*') != std::string::npos &&
        !RE2::FullMatch(tool, kToolsOfServer)) {
      ignore(rule, "wildcard",
             "an allow takes a wildcard in a tool's name only after `mcp__SERVER__`, so this is skipped",
             "name each tool or server");
      return false;
    }
    for (const std::string known : {"Bash", "Read", "Edit", "Write", "WebFetch", "WebSearch"}) {
      const bool is_meant = fold_case(tool) == fold_case(known) || (known == "Bash" && tool == "Shell");
      if (!is_meant || tool == known) continue;
      ignore(rule, "tool", sformat("there is no tool `{}`, so this matches nothing", tool),
             sformat("write `{}`", known));
      return false;
    }
    return true;
  }

  static std::string example(const std::string& glob) { return permissions::example_of(star_pattern(glob)); }

  /// Converts a rule's `path` into a glob that starts with `./`, `~/` or `/`. A bare name matches at any
  /// depth, and so does `dir/**` except in an allow.
  [[nodiscard]] std::string glob_of(const Node& rule, const std::string& path, Ruling ruling) const {
    if (path.starts_with("//")) return path.substr(1);
    if (path.starts_with('/')) return claude_root(draft_, rule.span) + path;
    if (path.starts_with("~/") || path.starts_with("./")) return path;
    const std::string_view rest = std::string_view(path).substr(std::min(path.find('/'), path.size()));
    const bool floats = rest.size() <= 1 || (rest == "/**" && ruling != Ruling::kAllow);
    return (floats && !path.starts_with("**") ? "./**/" : "./") + path;
  }

  /// Warns of each path on a tool such as `Write`, unless a rule that is consulted says as much.
  void warn_of_unconsulted(const permissions::CallRules& calls) {
    for (const auto& [rule, ruling] : unconsulted_) {
      const WrittenCall call = written_call(rule->text).value();
      const std::string tool = stand_in_for(call.tool);
      const std::string path = (looks_absolute(call.argument.value()) ? "/" : "") + call.argument.value();
      CallRule meant = strictest_wins(*rule, ruling, {});
      add_path_patterns(meant, tool, glob_of(*rule, path, ruling));
      const std::string missed = permissions::example_of(meant.patterns.front());
      const Ruling actual = calls.ruling(missed);
      // Reading the project needs no allow.
      if (ruling == Ruling::kAllow ? actual != Ruling::kUnlisted || tool == "Read" : actual >= ruling)
        continue;
      spend(meant.test ? 5 * calls.rules().size() : 0);
      if (meant.test &&
          std::ranges::count(calls.rules(), sformat("{}({})", tool, path), &CallRule::name) != 0)
        continue;
      ignore(*rule, "unconsulted",
             sformat("a path on `{}` is never consulted; only rules on `{}` are", call.tool, tool),
             sformat("write \"{}({})\"", tool, path), std::string(permissions::argument_of(tool, missed)));
    }
  }

  Draft& draft_;
  const Node& settings_;
  CallRuleList rules_;
  std::vector<std::pair<const Node*, Ruling>> unconsulted_;
};

/// Adds the settings that spare a prompt or weaken the sandbox, and that no rule of a policy expresses.
void add_switches(Draft& draft, const Node& top) {
  const Node& permissions = top["permissions"];
  add_switch(draft, permissions, "defaultMode", "acceptEdits auto bypassPermissions");
  add_switch(draft, permissions, "defaultMode", "plan dontAsk", Ruling::kDeny);
  add_switch(draft, permissions, "disableBypassPermissionsMode", "disable", Ruling::kDeny);
  for (const char* key : {"blockReadsOutsideWorkingDirectories", "blockWritesOutsideWorkingDirectories"})
    add_switch(draft, permissions, key, "true", Ruling::kDeny);
  for (const char* key : {"enableAllProjectMcpServers", "disableAllHooks"})
    add_switch(draft, top, key, "true");
  for (const Node* list : {&permissions["additionalDirectories"], &top["enabledMcpjsonServers"]}) {
    for (const Node& each : list->elements())
      add_escape(draft, "switch", each, list->key + " has " + each.text);
  }
  for (const Node& plugin : top["enabledPlugins"].children) {
    if (plugin.text != "false") add_escape(draft, "plugin", plugin, plugin.key);
  }
  // Claude Code does not let a prefix rule approve these commands. So a rule that names one allows something
  // new even if a prefix rule appears to cover it, and is recorded as an escape.
  static const RE2 kNeedsOwnRule(
      R"((?s)Bash\((find .*-(exec|ok|delete).*|(watch|setsid|flock|ionice) .*[^*])\))");
  for (const Node& rule : permissions["allow"].elements()) {
    if (RE2::FullMatch(rule.text, kNeedsOwnRule)) add_escape(draft, "switch", rule, rule.text);
  }

  const Node& sandbox = top["sandbox"];
  add_other_settings(
      draft, top,
      R"(permissions\.(allow|ask|deny|defaultMode|additionalDirectories|disableBypassPermissionsMode)"
      R"(|block(Reads|Writes)OutsideWorkingDirectories))"
      R"(|enableAllProjectMcpServers|enabledMcpjsonServers|enabledPlugins|hooks|disableAllHooks|statusLine)"
      R"(|sandbox)");
  if (!sandbox["enabled"].flag(false)) return;
  add_switch(draft, sandbox, "allowUnsandboxedCommands", "false", Ruling::kDeny);
  add_switch(draft, sandbox, "failIfUnavailable", "true", Ruling::kDeny);
  add_switch(draft, sandbox["network"], "strictAllowlist", "true", Ruling::kDeny);
  add_switch(draft, sandbox, "autoAllowBashIfSandboxed", "true");
  for (const Node& command : sandbox["excludedCommands"].elements())
    draft.escapes().push_back(strictest_wins(command, Ruling::kAllow, bash_patterns(command.string())));
}

}  // namespace

void read_claude_permissions(Draft& draft, const Node& top) {
  permissions::Permissions result{&kClaudeCode};
  if (top["sandbox"]["enabled"].flag(false)) result.containment = permissions::Containment::kSandboxed;
  result.calls[""] = PermissionReader(draft, top["permissions"]).run();
  result.hooks = read_claude_hooks(draft, top);
  add_switches(draft, top);
  draft.set_permissions(std::move(result));
}

}  // namespace dshc::import
