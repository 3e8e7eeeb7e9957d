// The modules of the standard library that `learn` may propose, each on its own and bound to this machine.
#pragma once

#include "driver/launch/preparation.hpp"

namespace dshc::driver {

struct KnownModule {
  std::string name;
  std::unique_ptr<const Policy> policy;
  EffectivePolicy effective;
};
using KnownModules = std::vector<KnownModule>;

/// Whether a module is for a tool or an agent.
bool is_for_a_program(std::string_view module);

KnownModules known_modules(const Context& context, const Preparation& preparation);

}  // namespace dshc::driver
