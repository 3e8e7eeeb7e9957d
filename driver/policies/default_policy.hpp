// The policy that `check`, `learn`, `run`, `show` and `verify` use when none is named: the one at the top of
// the workspace.
#pragma once

#include "driver/context.hpp"

namespace dshc::driver {

inline constexpr const char* kDefaultPolicyName = "policy.dsh";

/// The real path of the workspace that the current directory lies in, as `files` spells it. Nothing in the
/// home directory or the root, or if the current directory has been removed.
std::optional<std::string> current_workspace(const FileSystem& files);

/// The default policy, as a path from the current directory. Throws Failure if there is none.
std::string default_policy(const Context& context);

/// Like default_policy(), but also throws Failure if the workspace lies inside another. `run` protects the
/// default policy of its own workspace only, so a command that ran in the outer one could have written this
/// one.
std::string default_policy_to_run(const Context& context);

}  // namespace dshc::driver
