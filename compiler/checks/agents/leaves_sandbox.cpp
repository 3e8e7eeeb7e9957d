// The check `leaves-sandbox`: a command runs with no prompt, and outside the sandbox that holds the others.
#include "compiler/checks/agents/runners.hpp"
#include "grammar/support/text.hpp"

namespace dshc::permissions {
namespace {

/// For an agent that exempts every allowed command. Only runners are reported, since that is what allows are
/// for.
void check_allows(const AgentAnalysis& analysis, const RunnerSearch& search) {
  for (const CallRule& rule : analysis.calls.rules()) {
    const auto line = rule.ruling == Ruling::kAllow ? search.find(rule) : std::nullopt;
    if (!line) continue;
    analysis.warn(Code::kLeavesSandbox, rule.span,
                  sformat("an allowed command runs outside the sandbox, and `{}` runs any program: {}",
                          rule.name, *line),
                  "take it out of the rule; a command that no rule matches runs inside the sandbox", line);
  }
}

/// A line that both rules match and that needs no prompt, unless they share only whole lines that the author
/// has written out.
std::optional<std::string> open_line(const AgentAnalysis& analysis, const CallRule& allow,
                                     const CallRule& excluded) {
  for (const std::string& allowed : allow.patterns) {
    for (const std::string& exempt : excluded.patterns) {
      for (const std::string& both : analysis.comparer.intersection(allowed, exempt)) {
        std::string line = example_of(argument_of(analysis.dialect.shell_tool, both));
        if (literal_start(both) != both && !line.empty() && analysis.ruling(line) == Ruling::kAllow)
          return line;
      }
    }
  }
  return std::nullopt;
}

void check_exclusion(const AgentAnalysis& analysis, const RunnerSearch& search, const CallRule& excluded) {
  // Rules that allow a start of the command come before those such as `* --help`, and give a plainer witness.
  std::optional<std::string> line = search.find(excluded);
  const std::string_view command = argument_of(analysis.dialect.shell_tool, excluded.patterns.back());
  if (!line && literal_start(command) != command && analysis.ruling(example_of(command)) == Ruling::kAllow)
    line = example_of(command);
  for (const CallRule& allow : analysis.calls.rules()) {
    if (!line && allow.ruling == Ruling::kAllow) line = open_line(analysis, allow, excluded);
  }
  if (!line) return;
  const CallRule& allow = *analysis.deciding(*line);
  const std::string program = line->substr(0, line->find(' '));
  Diagnostic& finding = analysis.warn(
      Code::kLeavesSandbox, excluded.span,
      sformat("`{}` allows what is excluded here, so this runs outside the sandbox with no prompt: {}",
              allow.name, *line),
      "remove the exclusion; or " + analysis.dialect.how_to_ask({program}), line);
  analysis.mention_guard(finding);
}

}  // namespace

void check_leaves_sandbox(const AgentAnalysis& analysis) {
  if (analysis.settings.containment == Containment::kNone) return;
  const RunnerSearch search(analysis, "");
  if (analysis.settings.containment == Containment::kSandboxedUnlessAllowed) check_allows(analysis, search);
  for (const CallRule& escape : analysis.settings.escapes.rules()) {
    if (!argument_of(analysis.dialect.shell_tool, escape.patterns.front()).empty())
      check_exclusion(analysis, search, escape);
  }
}

}  // namespace dshc::permissions
