#include "driver/learning/known_modules.hpp"

#include "compiler/resolve/load.hpp"
#include "compiler/resolve/standard_library.hpp"
#include "grammar/support/quoting.hpp"

namespace dshc::driver {

bool is_for_a_program(std::string_view module) {
  return module.starts_with("std/tools/") || module.starts_with("std/agents/");
}

KnownModules known_modules(const Context& context, const Preparation& preparation) {
  const FileSystem files = context.files();
  KnownModules modules;
  for (const Module& module : standard_modules()) {
    if (!is_for_a_program(module.name) && module.name != "std/system" && module.name != "std/devices")
      continue;
    Diagnostics none;
    auto policy =
        std::make_unique<const Policy>(load_policy({"", "use " + policy_string(module.name)}, nullptr, none));
    const Values values =
        values_here(*policy, preparation.checks().values.given, files, preparation.caller()).all;
    const auto bound = std::make_shared<const BoundPolicy>(*policy, launch_system(context), values);
    modules.push_back({std::string(module.name), std::move(policy), {bound, 0}});
  }
  return modules;
}

}  // namespace dshc::driver
