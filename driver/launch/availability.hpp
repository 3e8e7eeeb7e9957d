// `dshc targets`: whether a target's artifacts can be used on this machine.
#pragma once

#include "driver/context.hpp"
#include "targets/target.hpp"

namespace dshc::driver {

/// The answer as a phrase, such as "yes, at ABI 6" or "no: bwrap is not installed".
std::string works_here(const Context& context, const Target& target);
/// The same for the back end `linux`, which has no artifact.
std::string linux_works_here(const Context& context);

}  // namespace dshc::driver
