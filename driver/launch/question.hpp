// What the person or the program that decides about an escalation is told.
#pragma once

#include "compiler/queries/diff.hpp"
#include "driver/context.hpp"

namespace dshc::driver {

struct Question {
  /// Whether `command` may run in `wanted` instead of in `current`. Throws OutOfBudget.
  Question(const Context& context, const EffectivePolicy& current, const EffectivePolicy& wanted,
           std::string_view requesters_reason, std::vector<std::string> arguments);

  const Policy& policy;
  const Mode& from;
  const Mode& to;
  /// Printable, so that the requester's text cannot pass for dshc's own.
  std::string reason;
  std::vector<std::string> command;
  std::string directory;
  Difference added;
  /// The file that the command starts, if an earlier confined command could have written it.
  std::optional<std::string> writable_program;

  /// The command as a shell would take it, and printable.
  [[nodiscard]] std::string command_line() const;
  /// The gains to list. For an unconfined mode those are only the variables, since all else is allowed.
  [[nodiscard]] std::vector<Change> notable_gains() const;

  /// For the terminal.
  [[nodiscard]] std::string prompt() const;
  /// For an approver: one line; see docs/schemas/escalation.json.
  [[nodiscard]] std::string json() const;
};

}  // namespace dshc::driver
