#include "cli/loading.hpp"

#include <filesystem>

#include "compiler/import/import.hpp"
#include "compiler/policy/credentials.hpp"
#include "compiler/resolve/load.hpp"
#include "grammar/support/text.hpp"

namespace dshc::cli {

Loaded load(const std::string& path) {
  const Input input = read_input(path);
  Loaded loaded = load(input);
  if (!loaded.errors.empty() && !import::detect(input).empty())
    throw Failure(sformat("`{}` is another tool's file, and not a policy", input.name),
                  "make a policy of it with `dshc import`");
  return loaded;
}

Loaded load_any(const std::string& path, const Options& options) {
  if (options.from && std::ranges::count(import::tool_names(), *options.from) == 0)
    throw Failure(sformat("unknown tool `{}`", abbreviated(*options.from)),
                  suggestion(*options.from, import::tool_names()));
  const Input input = read_input(path);
  const std::string tool = options.from && !path.ends_with(".dsh") ? *options.from : import::detect(input);
  if (tool.empty()) return load(input);
  const char* home = std::getenv("HOME");
  Loaded loaded;
  std::error_code ignored;
  const bool users_own =
      tool == "claude" && home != nullptr &&
      std::filesystem::equivalent(path, home + std::string("/.claude/settings.json"), ignored);
  loaded.policy = std::make_unique<const Policy>(import::load(input, {tool, users_own}, loaded.errors));
  return loaded;
}

Loaded load(const Input& input) {
  Loaded loaded;
  loaded.policy = std::make_unique<const Policy>(load_policy(input, loaded.errors));
  if (!loaded.errors.empty())
    std::ranges::move(credential_findings(*loaded.policy), std::back_inserter(loaded.errors));
  return loaded;
}

std::vector<std::string> files_of(const Policy& policy) {
  std::vector<std::string> names;
  for (const Policy* each : policy.with_ceilings()) {
    for (const auto& file : each->files) names.push_back(file->name());
  }
  return names;
}

Policy bare_policy(const std::shared_ptr<const Source>& source) {
  Policy policy;
  policy.files = {source};
  return policy;
}

}  // namespace dshc::cli
