#include "driver/policies/loading.hpp"

#include "compiler/host/host_paths.hpp"
#include "compiler/import/import.hpp"
#include "compiler/policy/credentials.hpp"
#include "compiler/resolve/load.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

bool is_users_claude_settings(const Host& host, const std::string& path) {
  const auto home = host.process().environment.find("HOME");
  return home != host.process().environment.end() &&
         is_same_file(host, path, home->second + "/.claude/settings.json");
}

}  // namespace

Loaded load_text(const Context& context, const Input& input, std::optional<ExtraCeiling> ceiling) {
  Diagnostics errors;
  Policy policy = load_policy(input, &context.host, errors);
  // The checks will not run on a policy with errors, but a leaked credential should not wait for them.
  if (!errors.empty()) std::ranges::move(credential_findings(policy), std::back_inserter(errors));
  if (ceiling) {
    const std::shared_ptr<const Policy> added = std::move(ceiling->loaded.policy);
    policy.ceilings.push_back({ceiling->span, added});
    std::ranges::copy(added->ceilings, std::back_inserter(policy.ceilings));
    std::ranges::move(ceiling->loaded.errors, std::back_inserter(errors));
  }
  return {std::make_unique<const Policy>(std::move(policy)), std::move(errors)};
}

Loaded load(const Context& context, const Input& input, std::optional<ExtraCeiling> ceiling) {
  const std::size_t errors_of_ceiling = ceiling ? ceiling->loaded.errors.size() : 0;
  Loaded loaded = load_text(context, input, std::move(ceiling));
  if (loaded.errors.size() > errors_of_ceiling && import::detect(input))
    throw Failure(sformat("`{}` is another tool's file, and not a policy", input.name),
                  "make a policy of it with `dshc import`");
  return loaded;
}

Loaded load(const Context& context, const std::string& path) {
  return load(context, context.host.read(path, ReadRule::kAnyStream));
}

Loaded load_any(const Context& context, const std::string& path, const std::optional<std::string>& from) {
  const auto named = from ? std::optional(import::tool_named(*from)) : std::nullopt;
  const Input input = context.host.read(path, ReadRule::kAnyStream);
  const auto tool = named && !path.ends_with(".dsh") ? named : import::detect(input);
  if (!tool) return load_text(context, input);

  const import::FileRole role{*tool,
                              *tool == import::Tool::kClaude && is_users_claude_settings(context.host, path)};
  Loaded loaded;
  loaded.policy = std::make_unique<const Policy>(import::load(input, role, loaded.errors));
  return loaded;
}

bool resolved_or_reported(const Context& context, const Loaded& loaded) {
  if (loaded.errors.empty()) return true;
  context.observer.findings(*loaded.policy, loaded.errors);
  return false;
}

std::vector<std::string> files_of(const Policy& policy) {
  std::vector<std::string> names;
  for (const Policy* each : policy.with_ceilings()) {
    for (const auto& file : each->files) names.push_back(file->name());
  }
  return names;
}

}  // namespace dshc::driver
