// What the checks on an agent's permission rules share, and the declaration of each. A witness is a command
// line or a path that shows the fault.
#pragma once

#include "compiler/permissions/permissions.hpp"
#include "compiler/semantics/effective_policy.hpp"

namespace dshc::permissions {

/// One run of the checks, on the rules of one agent or sub-agent. Methods throw OutOfBudget.
struct AgentAnalysis {
  const Permissions& settings;
  const Dialect& dialect;
  const CallRules& calls;
  Diagnostics& findings;

  [[nodiscard]] const CallRule* deciding(std::string_view line) const {
    return calls.deciding(call_of(dialect.shell_tool, line));
  }
  [[nodiscard]] Ruling ruling(std::string_view line) const {
    return calls.ruling(call_of(dialect.shell_tool, line));
  }
  /// The first deny in the file that is about `tool` alone, or null.
  [[nodiscard]] const CallRule* first_deny(std::string_view tool) const;
  /// Adds a warning. Warnings with the same code and `topic` are shown as one; see Diagnostic::topic.
  Diagnostic& warn(Code code, const Span& span, std::string message, std::string help,
                   std::optional<std::string> witness, std::string topic = "all") const;
  /// If a hook runs before shell commands, adds a note to `finding` that the hook may refuse the command.
  /// dshc cannot tell what a hook does.
  void mention_guard(Diagnostic& finding) const;
};

/// A path that the rule `deny` on reading matches, as a command would name it.
std::string denied_path(const Dialect& dialect, const CallRule& deny);

void check_runs_any_program(const AgentAnalysis& analysis);
void check_leaves_sandbox(const AgentAnalysis& analysis);
void check_respelt_deny(const AgentAnalysis& analysis);
void check_unenforced_deny(const AgentAnalysis& analysis);
/// Reports `ignored-rule`, `beaten-deny` and `shadowed-allow` for rules that decide about no call.
void check_idle_rules(const AgentAnalysis& analysis);
void check_hook_writable(const AgentAnalysis& analysis, const EffectivePolicy& sandbox);

/// Runs them all. `sandbox` is what the same settings let commands do.
void check_permissions(const Permissions& settings, const EffectivePolicy& sandbox, Diagnostics& findings);

}  // namespace dshc::permissions
