// Keeps a package manager from falling back on the public registry unnoticed, when the sandbox hides its
// settings. Throughout, `inside` is the command's environment.
#pragma once

#include "driver/launch/substitutes.hpp"
#include "driver/programs/user.hpp"

namespace dshc::driver {

/// Whether the policy sets a variable that moves some tool's settings. Only then does the next function make
/// files.
bool moves_toolchain_settings(const Policy& policy);

/// Copies of the settings for which the policy has a tool look in a folder of the sandbox's own.
Substitutes prepare_toolchain_settings(const Context& context, const User& user, const Environment& inside);

/// Adds a `hidden-setting` for each registry that a tool in use will not learn of. `user` has the policy as
/// it is enforced, and `shown` is what the sandbox does substitute.
void check_toolchain_settings(const User& user, const std::vector<std::string>& command,
                              const Environment& inside, const Substitutes& shown, Diagnostics& findings);

}  // namespace dshc::driver
