// `dshc run`: running a command under a policy.
#pragma once

#include "driver/launch/escalation.hpp"
#include "driver/launch/launch.hpp"
#include "driver/launch/status.hpp"

namespace dshc::driver {

struct RunRequest {
  /// By default, that of the workspace.
  std::optional<std::string> policy;
  std::vector<std::string> command;
  Choices choices{};
  SandboxChoice sandbox{};
  std::optional<EscalationRequest> escalation{};
  /// The path of the log to append events to.
  std::optional<std::string> audit{};
  /// Whether to tell the observer when the command fails on a denial.
  bool mark_denials = false;
  /// Seconds after which the command is killed, with all that it has started; 0 for no limit.
  unsigned time_limit = 0;
  /// Is told of everything but a refusal, which is left to whoever catches it. May be null.
  StatusStream* status = nullptr;
};

/// Returns the command's exit status, or kOutOfTime.
///
/// If this throws, the command has not run, so a caller may safely try again. If confining or executing the
/// command fails inside the sandbox, the status is 125, 126 or 127. Whatever fails once the command has run,
/// such as writing the audit log, is only a notice to the observer.
int run(const Context& context, const RunRequest& request);

}  // namespace dshc::driver
