// The check `leaves-sandbox`: a command runs with no prompt, and outside the sandbox that holds the others.
#include "compiler/checks/agents/runners.hpp"
#include "compiler/permissions/shell_line.hpp"
#include "grammar/support/text.hpp"

namespace dshc::permissions {
namespace {

/// Checks the allows of an agent that runs every allowed command outside the sandbox. Leaving the sandbox is
/// then the purpose of an allow, so only one that lets any program run is reported.
void check_allows(const AgentAnalysis& analysis) {
  const RunnerSearch search(analysis, "");
  for (const CallRule& rule : analysis.calls.rules()) {
    const auto line = rule.ruling == Ruling::kAllow ? search.find(rule) : std::nullopt;
    if (!line) continue;
    analysis.warn(Code::kLeavesSandbox, rule.span,
                  sformat("an allowed command runs outside the sandbox, and `{}` runs any program: {}",
                          rule.name, *line),
                  "take it out of the rule; a command that no rule matches runs inside the sandbox", line);
  }
}

/// Finds a command line that both rules match and that runs without a prompt. A line that a rule spells out
/// in full is skipped, since the author chose it deliberately.
std::optional<std::string> unprompted_line(const AgentAnalysis& analysis, const CallRule& allow,
                                           const CallRule& excluded) {
  for (const std::string& allowed : allow.patterns) {
    for (const std::string& exempt : excluded.patterns) {
      for (const std::string& both : intersection(allowed, exempt)) {
        std::string line = example_of(argument_of(analysis.dialect.shell_tool, both));
        if (literal_start(both) != both && !line.empty() && analysis.ruling(line) == Ruling::kAllow)
          return line;
      }
    }
  }
  return std::nullopt;
}

/// Reports a command that is excluded from the sandbox and also allowed. The witness is a simple command,
/// because Claude Code keeps wrappers such as `env` in the sandbox, and also most lines that contain a
/// script.
void check_exclusion(const AgentAnalysis& analysis, const CallRule& excluded) {
  const std::string_view command = argument_of(analysis.dialect.shell_tool, excluded.patterns.back());
  const auto is_wrapper = [&](const char* start) { return command.starts_with(start); };
  if (std::ranges::any_of(std::array{"env ", "sudo ", "xargs "}, is_wrapper)) return;
  // Try the simplest line that the exclusion matches first. It makes a clearer witness than one that is built
  // to match an allow such as `* --help`.
  std::optional<std::string> line;
  if (literal_start(command) != command && analysis.ruling(example_of(command)) == Ruling::kAllow)
    line = example_of(command);
  for (const CallRule& allow : analysis.calls.rules()) {
    if (!line && allow.ruling == Ruling::kAllow) line = unprompted_line(analysis, allow, excluded);
  }
  if (!line) return;
  const CallRule& allow = *analysis.deciding(*line);
  const auto named = commands_in(literal_start(command));
  Diagnostic& finding = analysis.warn(
      Code::kLeavesSandbox, excluded.span,
      sformat("`{}` allows what is excluded here, so this runs outside the sandbox with no prompt: {}",
              allow.name, *line),
      "remove the exclusion" + (named.empty() ? "" : ", or " + analysis.dialect.how_to_ask(named.front())),
      line);
  analysis.mention_guard(finding);
}

}  // namespace

void check_leaves_sandbox(const AgentAnalysis& analysis) {
  if (analysis.settings.containment == Containment::kNone) return;
  if (analysis.settings.containment == Containment::kSandboxedUnlessAllowed) check_allows(analysis);
  for (const CallRule& escape : analysis.settings.escapes.rules()) {
    if (!argument_of(analysis.dialect.shell_tool, escape.patterns.front()).empty())
      check_exclusion(analysis, escape);
  }
}

}  // namespace dshc::permissions
