// The checks for a rule that decides about no call: it matches none, or another rule always wins.
#include "compiler/checks/agents/agent_analysis.hpp"
#include "compiler/permissions/shell_line.hpp"
#include "grammar/support/text.hpp"

namespace dshc::permissions {
namespace {

/// Reports an ask or deny rule that contains a shell operator or starts with a redirection, and returns
/// whether it did. Such a rule never matches if the agent splits a line into commands before it consults the
/// rules.
bool check_operators(const AgentAnalysis& analysis, const CallRule& rule) {
  if (!analysis.dialect.splits_lines || rule.ruling == Ruling::kAllow) return false;
  const std::string line = example_of(argument_of(analysis.dialect.shell_tool, rule.patterns.back()));
  const auto commands = commands_in(line);
  if (commands.size() > 1 && line.find_first_of("|;&") != std::string::npos) {
    analysis.warn(
        Code::kIgnoredRule, rule.span,
        sformat("`{}` never matches, since a line is split at `|`, `;` and `&` before rules see it",
                rule.name),
        "name one of the commands; for example, " + analysis.dialect.how_to_ask({commands.back().front()}),
        line, "operator");
    return true;
  }
  if (!line.starts_with('>')) return false;
  analysis.warn(Code::kIgnoredRule, rule.span,
                sformat("`{}` never matches, since rules see a command and not its redirections", rule.name),
                "deny editing the path instead", "echo " + line, "redirection");
  return true;
}

/// Reports `rule` if, for each of its patterns, a rule of higher rank and another ruling matches all of it.
void check_rank(const AgentAnalysis& analysis, const CallRule& rule) {
  const CallRule* winner = nullptr;
  for (const std::string& pattern : rule.patterns) {
    winner = analysis.calls.deciding(pattern);
    if (winner == nullptr || winner >= &rule || winner->ruling == rule.ruling || winner->scope != rule.scope)
      return;
  }
  // An ask under a deny does no harm, and loses nothing that its author wanted.
  if (winner == nullptr || winner->span.source == nullptr ||
      (rule.ruling == Ruling::kAsk && winner->ruling == Ruling::kDeny))
    return;
  const bool is_allow = rule.ruling == Ruling::kAllow;
  const std::string call = example_of(rule.patterns.back());
  Diagnostic& finding = analysis.warn(
      is_allow ? Code::kShadowedAllow : Code::kBeatenDeny, rule.span,
      sformat("`{}` has no effect, since `{}` matches all that it does, and wins", rule.name, winner->name),
      std::string(analysis.dialect.how_to_outrank), call.substr(call.find(kArgument) + 1));
  finding.related.push_back({winner->span, "this rule wins"});
}

}  // namespace

void check_idle_rules(const AgentAnalysis& analysis) {
  for (const CallRule& rule : analysis.calls.rules()) {
    if (rule.span.source != nullptr && !rule.test && !check_operators(analysis, rule))
      check_rank(analysis, rule);
  }
}

}  // namespace dshc::permissions
