#include "cli/choices.hpp"

#include <filesystem>

#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

// Not every system declares it.
extern char** environ;

namespace dshc::cli {

Values given_values(const Options& options) {
  Values values;
  for (const std::string& definition : options.definitions) {
    const std::size_t equals = definition.find('=');
    const std::string name = definition.substr(0, equals);
    if (equals == std::string::npos || !is_parameter_name(name)) {
      throw Failure(sformat("`-D {}` does not give a parameter a value", abbreviated(name)),
                    "write `-D NAME=VALUE`, with the name in capitals");
    }
    if (!is_utf8(definition))
      throw Failure(sformat("the value of `{}` is not UTF-8", name), "rename the directory");
    values[name] = definition.substr(equals + 1);
  }
  return values;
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

ProcessContext current_process() {
  std::error_code ignored;
  ProcessContext here{std::filesystem::current_path(ignored).string(), {}};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos)
      here.environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return here;
}

MachineValues values_here(const Policy& policy, const Values& given, const FileSystem& files,
                          const ProcessContext& here) {
  MachineValues values{given, machine_values(policy, given, here, files)};
  for (auto& [name, value] : values.given) value = values.all.at(name);
  check_values(policy, values.all);
  return values;
}

#ifdef DSHC_RUNTIME
runtime::LaunchOptions launch_options(const Options& options) {
  if (options.targets.size() > 1) throw Failure("a command runs on one target", "give `--target` once");
  if (chosen_os(options).value_or(Os::kLinux) != Os::kLinux)
    throw Failure("commands run on Linux only", "leave out `--os`");
  runtime::LaunchOptions launch{std::nullopt, options.abi.value_or(kLatestLandlockAbi), current_process()};
  launch.live = options.live;
  if (options.targets.empty()) return launch;
  std::vector<std::string> names;
  names.reserve(layers::kBackends.size());
  for (const layers::Backend& backend : layers::kBackends) names.emplace_back(backend.name);
  launch.target = fold_case(options.targets.front());
  if (std::ranges::count(names, *launch.target) != 0) return launch;
  throw Failure(sformat("commands cannot be run on target `{}`", *launch.target),
                suggestion(*launch.target, names));
}
#endif

std::size_t chosen_mode(const Policy& policy, const Options& options) {
  if (!options.mode) return policy.default_mode;
  if (const auto mode = policy.find_mode(*options.mode)) return *mode;
  throw Failure(sformat("`{}` has no mode `{}`", policy.source().name(), *options.mode),
                suggestion(*options.mode, policy.mode_names()));
}

std::optional<Os> chosen_os(const Options& options) {
  if (!options.os) return std::nullopt;
  if (const auto os = find_system(*options.os)) return os;
  throw Failure(sformat("unknown system `{}`", *options.os), suggestion(*options.os, system_names()));
}

Os system_for(const Policy& policy, const Options& options, Os preferred) {
  const Os os = chosen_os(options).value_or(
      policy.holds_on(preferred) ? preferred : *std::ranges::find_if(kSystems, [&](Os each) {
        return policy.holds_on(each);
      }));
  require_holds_on(policy, os);
  return os;
}

Os host_os() {
#ifdef __APPLE__
  return Os::kMacos;
#else
  return Os::kLinux;
#endif
}

void require_holds_on(const Policy& policy, Os os) {
  if (policy.holds_on(os)) return;
  throw Failure(sformat("`{}` is not meant for {}", policy.source().name(), name_of(os)),
                sformat("choose with `--os` one of the systems at {}", policy.systems_span.place()));
}

std::string chosen_format(const Options& options, const std::vector<std::string>& formats) {
  std::string format = fold_case(options.format.value_or(formats.front()));
  if (std::ranges::count(formats, format) != 0) return format;
  throw Failure(sformat("unknown format `{}`", format), suggestion(format, formats));
}

}  // namespace dshc::cli
