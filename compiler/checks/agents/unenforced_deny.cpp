// The check `unenforced-deny`: files are denied to the agent's own tools, and no sandbox keeps them from its
// commands.
#include "compiler/checks/agents/agent_analysis.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"

namespace dshc::permissions {

namespace {

/// Reports an allow of a program such as `cat` that can print the denied `path`. This is for an agent that
/// does not apply its rules on reading to such programs.
void check_readers(const AgentAnalysis& analysis, const CallRule& deny, const std::string& path) {
  for (const std::string reader : {"cat", "head", "tail", "grep", "rg"}) {
    const std::string line = sformat("{} {}{}", reader, reader == "grep" || reader == "rg" ? ". " : "", path);
    const CallRule* rule = analysis.deciding(line);
    // If it allows the shell too, `runs-any-program` says more.
    if (rule == nullptr || rule->ruling != Ruling::kAllow || rule == analysis.deciding("sh -c id")) continue;
    analysis.warn(
        Code::kUnenforcedDeny, deny.span,
        sformat("`{}` is denied, but `{}` lets this run with no prompt: {}", deny.name, rule->name, line),
        analysis.dialect.how_to_ask({reader}), line);
    return;
  }
}

}  // namespace

void check_unenforced_deny(const AgentAnalysis& analysis) {
  const Dialect& dialect = analysis.dialect;
  const CallRule* deny = analysis.first_deny(dialect.read_tool);
  if (deny == nullptr || analysis.settings.containment != Containment::kNone) return;
  const std::string path = denied_path(dialect, *deny);
  const std::string word = path.starts_with("~/") ? "~/" + shell_word(path.substr(2)) : shell_word(path);
  if (!dialect.runs_readers_unasked) check_readers(analysis, *deny, word);
  if (dialect.how_to_confine.empty()) return;
  for (const char* shell : {"sh", "bash"}) {
    const std::string line = sformat("{} -c {}", shell, shell_word("tail " + word));
    if (analysis.ruling(line) == Ruling::kDeny) continue;
    analysis.warn(
        Code::kUnenforcedDeny, deny->span,
        "with no sandbox, the denies on reading bind the agent's own tools, but no script that it runs",
        std::string(dialect.how_to_confine), line);
    return;
  }
}

}  // namespace dshc::permissions
