// `dshc init`: writing a first policy.
#pragma once

#include "driver/context.hpp"

namespace dshc::driver {

struct InitRequest {
  /// To start from, in place of the starter.
  std::optional<std::string> preset{};
  std::optional<std::string> agent{};
};

struct InitResult {
  /// Whether the file is the default policy, which it is at the top of a workspace.
  bool is_default = false;
  /// What was found in the project and on the machine, as lines for the user.
  std::vector<std::string> found{};
  /// The command that starts the agent, or "".
  std::string agent_command{};
};

/// The names that InitRequest::preset can have.
std::vector<std::string> preset_names();

/// Writes policy.dsh in the current directory. Throws Failure, and changes nothing, if a file of that name
/// exists.
InitResult init(const Context& context, const InitRequest& request);

}  // namespace dshc::driver
