#include "driver/launch/toolchain_settings.hpp"

#include "compiler/items/endpoint.hpp"
#include "compiler/sets/solver.hpp"
#include "driver/programs/registries.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

Diagnostic hidden_registry(const User& user, const Toolchain& toolchain, const RegistrySetting& setting) {
  const Policy& policy = user.effective.policy();
  std::string help = carrying_statement(policy, setting);
  if (!help.empty()) {
    help = "add: " + help;
  } else {
    const std::vector<std::string> statements = revealing_statements(user, setting);
    help = "name the registry in the project's own settings, with any password as a `credential`";
    if (!statements.empty()) help += "; or if the file holds no password, add: " + join(statements, "; ");
  }
  if (!setting.overridden_by.empty()) help = "remove the `setenv` of " + setting.overridden_by;
  const std::string origin = origin_of(setting.url);
  return {Code::kHiddenSetting, use_of(policy, toolchain.module).value_or(policy.start()),
          sformat("{} will not see that `{}` names {}, and may use the public one", toolchain.name(),
                  setting.file.empty() ? setting.variable : user.shown(setting.file),
                  origin.empty() ? "a registry" : "the registry " + origin),
          help};
}

}  // namespace

bool moves_toolchain_settings(const Policy& policy) {
  Environment set;
  for (const Setenv& setenv : policy.setenvs) set[setenv.variable] = "set";
  if (set.empty()) return false;
  const auto is_moved = [&](const SettingsFile& file) { return !value_in(set, file.moved_by).empty(); };
  return std::ranges::any_of(
      toolchains(), [&](const Toolchain& each) { return std::ranges::any_of(each.settings, is_moved); });
}

Substitutes prepare_toolchain_settings(const Context& context, const User& user, const Environment& inside) {
  Substitutes substitutes;
  if (!moves_toolchain_settings(user.effective.policy())) return substitutes;
  for (const Toolchain& toolchain : toolchains()) {
    for (const SettingsFile& file : toolchain.settings) {
      const auto moved = moved_settings(user, file, inside);
      const std::string real = moved ? ensure_file(context, user.effective, moved->sought, "") : "";
      if (!real.empty()) substitutes[real] = user.files.contents(moved->path);
    }
  }
  return substitutes;
}

void check_toolchain_settings(const User& user, const std::vector<std::string>& command,
                              const Environment& inside, const Substitutes& shown, Diagnostics& findings) {
  const bool connects = find_witness(user.effective.allowed(Axis::kConnect)).has_value();
  const bool reaches_any_host =
      user.effective.allowed(Axis::kConnect).contains(endpoint_subject("any-host.invalid:443"));
  for (const Toolchain& toolchain : toolchains()) {
    if (!connects && !use_of(user.effective.policy(), toolchain.module)) continue;
    if (!has_users_settings(user, toolchain, inside)) continue;
    std::vector<RegistrySetting> hidden = registry_settings(user, toolchain, inside);
    std::erase_if(hidden, [&](const RegistrySetting& setting) {
      return !setting.is_hidden ||
             (!setting.moved_to.empty() && shown.contains(user.files.real_path("/", setting.moved_to)));
    });
    if (hidden.empty() || !((toolchain.is_used_anywhere && reaches_any_host) ||
                            starts_program(command, toolchain.name()) || !marker_of(user, toolchain).empty()))
      continue;
    for (const RegistrySetting& setting : hidden)
      warn_unless_accepted(user, setting.file, hidden_registry(user, toolchain, setting), findings);
  }
}

}  // namespace dshc::driver
