#include "driver/policies/choices.hpp"

#include "compiler/files/machine.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::driver {

void give_value(Values& values, const std::string& name, const std::string& value) {
  if (!is_utf8(value)) throw Failure(sformat("the value of `{}` is not UTF-8", name), "rename the directory");
  values[name] = value;
}

Os system_named(const std::string& name) {
  if (const auto os = find_system(name)) return *os;
  throw Failure(sformat("unknown system `{}`", name), suggestion(name, system_names()));
}

std::string chosen_format(const std::optional<std::string>& wanted, const std::vector<std::string>& formats) {
  std::string format = fold_case(wanted.value_or(formats.front()));
  if (std::ranges::count(formats, format) != 0) return format;
  throw Failure(sformat("unknown format `{}`", format), suggestion(format, formats));
}

void require_declared(const Values& values, const std::vector<const Policy*>& policies) {
  std::set<std::string> declared;
  for (const Policy* policy : policies) {
    for (const Policy* each : policy->with_ceilings()) {
      for (const auto& parameter : each->parameters) declared.insert(parameter.first);
    }
  }
  for (const auto& value : values) {
    if (declared.contains(value.first)) continue;
    throw Failure(sformat("the policy has no parameter `{}`", value.first),
                  suggestion(value.first, {declared.begin(), declared.end()}));
  }
}

void require_holds_on(const Policy& policy, Os os) {
  if (policy.holds_on(os)) return;
  throw Failure(sformat("`{}` is not meant for {}", policy.source().name(), name_of(os)),
                sformat("choose with `--os` one of the systems at {}", policy.systems_span.place()));
}

std::size_t chosen_mode(const Policy& policy, const Choices& choices) {
  if (!choices.mode) return policy.default_mode;
  if (const auto mode = policy.find_mode(*choices.mode)) return *mode;
  throw Failure(sformat("`{}` has no mode `{}`", policy.source().name(), *choices.mode),
                suggestion(*choices.mode, policy.mode_names()));
}

std::size_t chosen_confined_mode(const Policy& policy, const Choices& choices, std::string_view verb) {
  const std::size_t mode = chosen_mode(policy, choices);
  if (!policy.modes[mode].unconfined) return mode;
  throw Failure(sformat("mode `{}` is unconfined, so there is nothing to {}", policy.modes[mode].name, verb),
                "choose another with `--mode`");
}

Os chosen_system(const Policy& policy, const Choices& choices, Os preferred) {
  const auto holds = [&](Os os) { return policy.holds_on(os); };
  const Os os = choices.os.value_or(holds(preferred) ? preferred : *std::ranges::find_if(kSystems, holds));
  require_holds_on(policy, os);
  return os;
}

MachineValues values_here(const Policy& policy, const Values& given, const FileSystem& files,
                          const ProcessContext& process) {
  MachineValues values{given, machine_values(policy, given, process, files)};
  for (auto& [name, value] : values.given) value = values.all.at(name);
  check_values(policy, values.all);
  return values;
}

}  // namespace dshc::driver
