// Reads the hooks of Claude Code's settings, and warns of those that never run or never block.
#include <re2/re2.h>

#include "compiler/import/tools/claude.hpp"
#include "grammar/support/quoting.hpp"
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

class HookReader {
 public:
  explicit HookReader(Draft& draft) : draft_(draft) {}

  std::vector<permissions::Hook> run(const Node& top) {
    for (const char* key : {"apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "otelHeadersHelper"})
      add_command(top[key], {}, false);
    if (top["disableAllHooks"].flag(false)) return std::move(hooks_);
    for (const char* key : {"statusLine", "fileSuggestion"}) {
      if (top[key].kind != Node::Kind::kMap) continue;
      add_command(top[key]["command"], {}, false);
      add_escape(draft_, "hook", top[key], sformat("{}: {}", key, top[key]["command"].text));
    }
    draft_.check_keys(top["hooks"], kEvents, false);
    for (const Node& event : top["hooks"].members()) {
      if (event.kind == Node::Kind::kMap) reject(event);
      for (const Node& group : event.kind == Node::Kind::kList ? event.elements() : std::vector<Node>{})
        read_group(event.key, group);
    }
    return std::move(hooks_);
  }

 private:
  void reject(const Node& setting) {
    draft_.warn(Code::kRejectedSetting, setting.span,
                "these hooks have the wrong shape, so Claude Code drops the file",
                R"(write "EVENT": [{"matcher": "...", "hooks": [{"type": "command", "command": "..."}]}])");
  }

  void add_command(const Node& command, const Node& arguments, bool guards_commands) {
    if (command.kind != Node::Kind::kString) return;
    std::string line = command.text;
    for (const Node& argument : arguments.elements()) line += " " + shell_word(argument.text);
    hooks_.push_back({command.span, line, guards_commands});
  }

  void read_group(const std::string& event, const Node& group) {
    if (group.kind != Node::Kind::kMap || group["hooks"].kind != Node::Kind::kList) return reject(group);
    const bool is_before_call = event == "PreToolUse";
    const Node& matcher = group["matcher"];
    if (event.find("ToolUse") != std::string::npos || event == "PermissionRequest")
      check_matcher(draft_, matcher);
    for (const Node& hook : group["hooks"].elements()) {
      add_command(hook["command"], hook["args"], is_before_call && matches_bash(matcher.text));
      if (is_before_call) check_status(draft_, hook["command"]);
      const std::string description = sformat("{} {}: {}", event, matcher.text, hook.flattened());
      add_escape(draft_, "hook", hook, description);
      if (is_before_call || event == "PermissionRequest" || event == "UserPromptSubmit" ||
          event == "ConfigChange")
        add_escape(draft_, kRemovalEscape, hook, description, Ruling::kDeny);
    }
  }

  Draft& draft_;
  std::vector<permissions::Hook> hooks_;
};

}  // namespace

std::vector<permissions::Hook> read_claude_hooks(Draft& draft, const Node& top) {
  return HookReader(draft).run(top);
}

}  // namespace dshc::import
