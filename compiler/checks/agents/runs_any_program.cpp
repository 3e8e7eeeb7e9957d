// The check `runs-any-program`: an allow matches a command that can start any other, such as `sh -c`, and
// there is no sandbox to confine what it starts.
#include "compiler/checks/agents/runners.hpp"
#include "compiler/permissions/shell_line.hpp"
#include "grammar/support/text.hpp"

namespace dshc::permissions {

void check_runs_any_program(const AgentAnalysis& analysis) {
  if (analysis.settings.containment != Containment::kNone) return;
  const Dialect& dialect = analysis.dialect;
  const CallRule* read_deny = analysis.first_deny(dialect.read_tool);
  const RunnerSearch search(analysis, read_deny != nullptr ? denied_path(dialect, *read_deny) : "");
  const CallRule* defeated = search.reads_the_file() ? read_deny : analysis.first_deny(dialect.shell_tool);
  for (const CallRule& rule : analysis.calls.rules()) {
    if (rule.ruling != Ruling::kAllow) continue;
    const bool is_default = rule.span.source == nullptr;
    const auto matches_all = [&](const std::string& pattern) {
      return covers(pattern, call_of(dialect.shell_tool, std::string{kAnyText}));
    };
    const bool is_blanket = !rule.test && std::ranges::any_of(rule.patterns, matches_all);
    // Do not warn about the agent's default behaviour, or a rule that repeats it, unless it defeats a deny.
    if (defeated == nullptr && (is_default || (is_blanket && dialect.allows_by_default))) continue;
    const auto line = search.find(rule);
    // A blanket allow that is overridden is not to blame for what a narrower one lets through.
    if (!line || (is_blanket && analysis.deciding(*line) != &rule)) continue;
    const auto named = commands_in(literal_start(argument_of(dialect.shell_tool, rule.patterns.front())));
    const std::string cause = is_default ? "the default" : sformat("`{}`", rule.name);
    const std::string effect =
        search.reads_the_file() ? "lets this run with no prompt" : "runs any program with no prompt";
    Diagnostic& finding = analysis.warn(
        Code::kRunsAnyProgram, is_default ? defeated->span : rule.span,
        sformat("{}{} {}: {}", defeated != nullptr ? sformat("`{}` is denied, but ", defeated->name) : "",
                cause, effect, *line),
        (is_blanket      ? dialect.how_to_ask({})
         : named.empty() ? "start it with a program's name"
                         : "remove it, or " + dialect.how_to_ask(named.front())) +
            (dialect.how_to_confine.empty() ? "" : sformat("; or {}", dialect.how_to_confine)),
        line);
    analysis.mention_guard(finding);
  }
}

}  // namespace dshc::permissions
