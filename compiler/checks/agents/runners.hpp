// Runners: command lines that run whatever program one of their arguments names.
#pragma once

#include "compiler/checks/agents/agent_analysis.hpp"

namespace dshc::permissions {

/// Finds runners that an agent's rules allow.
class RunnerSearch {
 public:
  /// The command lines to try will print the file `path`. They run the harmless `id` instead if `path` is
  /// empty or would need quoting, or if the rules restrict each way of printing it.
  RunnerSearch(const AgentAnalysis& analysis, const std::string& path);

  /// A line that `rule` matches, and that the agent would run without asking.
  [[nodiscard]] std::optional<std::string> find(const CallRule& rule) const;
  [[nodiscard]] bool reads_the_file() const { return payload_ != "id"; }

 private:
  [[nodiscard]] std::optional<std::string> find(const CallRule& rule, std::string_view pattern) const;
  /// Whether the agent would still run `line` without asking after looking into its `sh -c` script, if it has
  /// one. See ScriptInspection.
  [[nodiscard]] bool passes_inspection(const std::string& line) const;

  const AgentAnalysis& analysis_;
  std::string payload_ = "id";
  std::vector<std::string> lines_;
};

}  // namespace dshc::permissions
