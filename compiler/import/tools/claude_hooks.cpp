// Reads the hooks of Claude Code's settings, and warns of those that never run or never block.
#include <re2/re2.h>

#include "compiler/import/tools/claude.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::import {
namespace {

constexpr std::string_view kEvents =
    "PreToolUse PostToolUse PostToolUseFailure PostToolBatch Notification UserPromptSubmit "
    "UserPromptExpansion "
    "SessionStart SessionEnd Stop StopFailure Interrupt SubagentStart SubagentStop PreCompact PostCompact "
    "PreModelSwitch PostModelSwitch PermissionRequest PermissionDenied Setup TeammateIdle TaskCreated "
    "TaskCompleted "
    "Elicitation ElicitationResult ConfigChange WorktreeCreate WorktreeRemove InstructionsLoaded CwdChanged "
    "FileChanged "
    "DirectoryAdded MessageDisplay PreSkillShellCommand";

/// A matcher of such characters is a list of exact names. Any other is a regular expression.
bool is_list_of_names(const std::string& matcher) { return RE2::FullMatch(matcher, R"([\w ,|-]+)"); }

std::vector<std::string> names_in(const std::string& matcher) {
  return split(replaced(replaced(matcher, " ", ""), ",", "|"), '|');
}

bool matches_bash(const std::string& matcher) {
  if (is_list_of_names(matcher)) return std::ranges::count(names_in(matcher), "Bash") != 0;
  return matcher == "*" || RE2::PartialMatch("Bash", RE2(matcher, RE2::Quiet));
}

void check_matcher(Draft& draft, const Node& matcher) {
  const auto warn = [&](const std::string& message, const std::string& help) {
    draft.warn(Code::kIgnoredRule, matcher.span, message + ", so the hook never runs for it", help,
               "matcher");
  };
  std::string tool;
  if (RE2::FullMatch(matcher.text, R"((Bash|Read|Edit|Write)\([^|]*[ :*/.][^|]*\))", &tool))
    return warn(
        "a matcher sees only a tool's name, and not this call",
        sformat(R"(write "matcher": "{}", and give the hook "if": "{}")", tool, abbreviated(matcher.text)));
  for (const std::string& name :
       is_list_of_names(matcher.text) ? names_in(matcher.text) : std::vector<std::string>{}) {
    if (name.starts_with("mcp__") && (name.find("__", 5) == std::string::npos || name.ends_with("__")))
      warn(sformat("`{}` names no single tool", name),
           sformat("write `{}{}.*`", name, name.ends_with("__") ? "" : "__"));
    for (const std::string known : {"Bash", "Read", "Edit", "Write"}) {
      if (name != known && fold_case(name) == fold_case(known) &&
          matcher.text.find(known) == std::string::npos)
        warn(sformat("there is no tool `{}`", name), sformat("write `{}`", known));
    }
  }
}

void check_status(Draft& draft, const Node& command) {
  if (RE2::PartialMatch(command.text, R"(\bexit 1\b)") &&
      !RE2::PartialMatch(command.text, R"(\bexit 2\b|[dD]ecision)"))
    draft.warn(Code::kIgnoredRule, command.span,
               "after status 1 the call goes ahead, so this hook blocks nothing", "write `exit 2`");
}

}  // namespace

void read_claude_hooks(Draft& draft, const Node& top, std::vector<permissions::Hook>& hooks,
                       CallRuleList& escapes) {
  const auto add = [&](const Node& command, const std::string& when, bool guards_commands) {
    if (command.kind != Node::Kind::kString) return;
    hooks.push_back({command.span, command.text, guards_commands});
    escapes.push_back(escape("hook", command, sformat("{}: {}", when, command.text)));
  };
  for (const char* key : {"apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "otelHeadersHelper"})
    add(top[key], key, false);
  if (top["disableAllHooks"].flag(false)) return;
  for (const char* key : {"statusLine", "fileSuggestion"}) {
    if (top[key].kind == Node::Kind::kMap) add(top[key]["command"], key, false);
  }
  draft.check_keys(top["hooks"], kEvents, false);
  for (const Node& event : top["hooks"].members()) {
    const bool can_refuse = event.key == "PreToolUse" || event.key == "PermissionRequest";
    for (const Node& group : event.kind == Node::Kind::kList ? event.elements() : std::vector<Node>{}) {
      const Node& matcher = group["matcher"];
      if (can_refuse || event.key.starts_with("PostToolUse")) check_matcher(draft, matcher);
      for (const Node& hook : group.required("hooks").elements()) {
        const std::string when = join({event.key, matcher.text, hook["if"].text}, " ");
        const bool is_guard = event.key == "PreToolUse";
        add(hook["command"], when, is_guard && matches_bash(matcher.text));
        if (hook["command"].is_null())
          escapes.push_back(escape("hook", hook, when + ": " + hook.flattened()));
        if (can_refuse)
          escapes.push_back(escape("guard", hook, when + ": " + hook.flattened(), Ruling::kDeny));
        if (is_guard) check_status(draft, hook["command"]);
      }
    }
  }
}

}  // namespace dshc::import
