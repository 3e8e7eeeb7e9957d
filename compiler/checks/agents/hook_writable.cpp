// The check `hook-writable`: a hook, which runs unconfined and unasked, runs a file that the agent can
// rewrite.
#include <re2/re2.h>

#include "compiler/checks/agents/agent_analysis.hpp"
#include "compiler/permissions/shell_line.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/text.hpp"

namespace dshc::permissions {
namespace {

/// Finds the files that a hook's command runs.
class ScriptFinder {
 public:
  /// Returns the paths of the scripts that `line` runs. Each starts with `./` for the project, with `~/` or
  /// with `/`. `is_nested` is set for the operand of `-c`, which is followed only one level deep.
  [[nodiscard]] std::vector<std::string> scripts_in(std::string_view line, bool is_nested = false) const {
    std::vector<std::string> scripts;
    for (const std::vector<std::string>& words : commands_in(line)) {
      auto word =
          std::ranges::find_if(words, [&](const std::string& each) { return !RE2::FullMatch(each, lead_); });
      if (word == words.end()) continue;
      if (RE2::FullMatch(*word, launcher_)) {
        const auto end = std::find(word, words.end(), ">");
        if (const auto option = std::find(word, end, "-c"); !is_nested && end - option >= 2) {
          std::ranges::move(scripts_in(option[1], true), std::back_inserter(scripts));
          continue;
        }
        word = std::find_if(word, end, [&](const std::string& each) {
          return !RE2::FullMatch(each, launcher_) && !each.starts_with('-') && each != "run" &&
                 each != "exec";
        });
        if (word == end || (!RE2::FullMatch(*word, script_) && word->find('/') == std::string::npos) ||
            word->starts_with('@'))
          continue;
      } else if (word->find('/') == std::string::npos) {
        continue;
      }
      if (auto path = path_of(*word)) scripts.push_back(std::move(*path));
    }
    return scripts;
  }

 private:
  [[nodiscard]] std::optional<std::string> path_of(std::string word) const {
    if (!RE2::Replace(&word, project_, "./")) RE2::Replace(&word, home_, "~/");
    if (word.find_first_of("$*`=(:") != std::string::npos || word.find("..") != std::string::npos)
      return std::nullopt;
    return word.starts_with('/') || word.starts_with("~/") || word.starts_with("./") ? word : "./" + word;
  }

  /// What may come before a command's name.
  RE2 lead_{R"(if|then|elif|else|do|while|!|\{|exec|env|time|nohup|\w+=.*)"};
  RE2 launcher_{
      R"((.*/)?((ba|z|da)?sh|python[\d.]*|node|bunx?|deno|npx|pnpm|yarn|tsx|ts-node|uvx?|poetry|ruby|perl|php|pwsh|source|\.))"};
  RE2 script_{R"(.*\.(sh|bash|zsh|py|[mc]?[jt]s|rb|pl|php|ps1))"};
  RE2 project_{R"(^\$\{?CLAUDE_PROJECT_DIR(:-[^}]*)?\}?/)"};
  RE2 home_{R"(^\$\{?HOME\}?/)"};
};

bool is_writable(const AgentAnalysis& analysis, const EffectivePolicy& sandbox, const std::string& script) {
  const bool is_in_project = script.starts_with("./");
  if (analysis.settings.containment == Containment::kNone) {
    // Claude Code asks before an edit in these folders whatever its rules allow, and before one outside the
    // project.
    const auto is_guarded = [&](const char* folder) { return is_within(script, folder); };
    return is_in_project &&
           std::ranges::none_of(std::array{"./.claude", "./.git", "./.vscode", "./.husky"}, is_guarded) &&
           analysis.calls.ruling(call_of(analysis.dialect.edit_tool, script)) < Ruling::kAsk;
  }
  std::string path =
      script.starts_with('/') ? "" : sandbox.bound().directory(is_in_project ? "WORKSPACE" : "HOME").value();
  for (const std::string_view name : components_of(std::string_view(script).substr(script.find('/'))))
    path += sformat("/{}", name);
  return !path.empty() && sandbox.allowed(Axis::kWrite).contains(path);
}

}  // namespace

void check_hook_writable(const AgentAnalysis& analysis, const EffectivePolicy& sandbox) {
  if (analysis.settings.hooks.empty()) return;
  const ScriptFinder finder;
  std::set<std::string> seen;
  for (const Hook& hook : analysis.settings.hooks) {
    for (const std::string& script : finder.scripts_in(hook.command)) {
      if (!seen.insert(script).second || !is_writable(analysis, sandbox, script)) continue;
      const std::string shown = script.starts_with("./") ? script.substr(2) : script;
      const bool is_sandboxed = analysis.settings.containment != Containment::kNone;
      analysis.warn(
          Code::kHookWritable, hook.span,
          is_sandboxed
              ? sformat("this runs `{}` outside the sandbox, and commands inside can rewrite it", shown)
              : sformat("this runs `{}` with no prompt, so an edit of that file runs as code", shown),
          sformat("move it into `.claude/hooks`, or add \"Edit({}{})\" to `permissions.deny`",
                  script.starts_with('~') ? "" : "/", shown),
          shown);
    }
  }
}

}  // namespace dshc::permissions
