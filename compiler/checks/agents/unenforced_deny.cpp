// The check `unenforced-deny`: files are denied to the agent's own tools, and no sandbox keeps them from its
// commands.
#include "compiler/checks/agents/agent_analysis.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"

namespace dshc::permissions {

void check_unenforced_deny(const AgentAnalysis& analysis) {
  const Dialect& dialect = analysis.dialect;
  const CallRule* deny = analysis.first_deny(dialect.read_tool);
  if (deny == nullptr || analysis.settings.containment != Containment::kNone ||
      dialect.how_to_confine.empty())
    return;
  const std::string path = denied_path(dialect, *deny);
  const std::string word = path.starts_with("~/") ? "~/" + shell_word(path.substr(2)) : shell_word(path);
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
