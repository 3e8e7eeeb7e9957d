#include "compiler/checks/agents/agent_analysis.hpp"

namespace dshc::permissions {

const CallRule* AgentAnalysis::first_deny(std::string_view tool) const {
  const CallRule* first = nullptr;
  for (const CallRule& rule : calls.rules()) {
    if (rule.ruling != Ruling::kDeny || rule.span.source == nullptr || rule.test || tool.empty() ||
        argument_of(tool, rule.patterns.front()).empty())
      continue;
    const bool is_earlier =
        first == nullptr || (rule.span.source == first->span.source && rule.span < first->span);
    if (is_earlier && calls.ruling(example_of(rule.patterns.front())) == Ruling::kDeny) first = &rule;
  }
  return first;
}

Diagnostic& AgentAnalysis::warn(Code code, const Span& span, std::string message, std::string help,
                                std::optional<std::string> witness, std::string topic) const {
  return findings.emplace_back(Diagnostic{.code = code,
                                          .span = span,
                                          .message = std::move(message),
                                          .help = std::move(help),
                                          .severity = Severity::kWarning,
                                          .witness = std::move(witness),
                                          .topic = std::move(topic)});
}

void AgentAnalysis::mention_guard(Diagnostic& finding) const {
  const auto guard = std::ranges::find(settings.hooks, true, &Hook::guards_commands);
  if (guard != settings.hooks.end()) finding.related.push_back({guard->span, "unless this hook refuses it"});
}

std::string denied_path(const Dialect& dialect, const CallRule& deny) {
  const std::string path = example_of(argument_of(dialect.read_tool, deny.patterns.front()));
  return path.starts_with("./") ? path.substr(2) : path;
}

void check_permissions(const Permissions& settings, const EffectivePolicy& sandbox, Diagnostics& findings) {
  Diagnostics all;
  for (const auto& each : settings.calls) {
    const AgentAnalysis analysis{settings, *settings.dialect, each.second, all};
    check_runs_any_program(analysis);
    check_leaves_sandbox(analysis);
    check_respelt_deny(analysis);
    check_unenforced_deny(analysis);
    check_idle_rules(analysis);
    check_hook_writable(analysis, sandbox);
  }
  // Drop duplicate findings, which arise because sub-agents share most of their rules.
  std::set<std::tuple<Code, Span, std::string>> seen;
  for (Diagnostic& finding : all) {
    if (seen.emplace(finding.code, finding.span, finding.message).second)
      findings.push_back(std::move(finding));
  }
}

}  // namespace dshc::permissions
