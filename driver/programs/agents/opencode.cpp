// opencode, which works with many providers of models.
#include "driver/programs/agents.hpp"
#include "driver/programs/json_settings.hpp"

namespace dshc::driver {
namespace {

/// The folder of the user's settings.
std::string opencode_folder(const User& user) {
  const std::string moved = user.variable("XDG_CONFIG_HOME");
  return user.path(moved.starts_with('/') ? moved + "/opencode" : "~/.config/opencode");
}

std::vector<std::string> opencode_settings(const User& user) {
  std::vector<std::string> paths;
  for (const char* name : {"/opencode.json", "/opencode.jsonc", "/config.json"})
    paths.push_back(opencode_folder(user) + name);
  if (const std::string more = user.variable("OPENCODE_CONFIG"); more.starts_with('/')) paths.push_back(more);
  return paths;
}

std::map<std::string, Api> built_in_providers(const User& user) {
  const auto unless_set = [&](const char* variable, const char* url) {
    return user.variable(variable).empty() ? url : user.variable(variable);
  };
  return {
      {"anthropic", {"ANTHROPIC_API_KEY", {unless_set("ANTHROPIC_BASE_URL", "https://api.anthropic.com")}}},
      {"google", {"GOOGLE_GENERATIVE_AI_API_KEY", {"https://generativelanguage.googleapis.com"}}},
      {"openai", {"OPENAI_API_KEY", {unless_set("OPENAI_BASE_URL", "https://api.openai.com")}}},
      {"opencode", {"OPENCODE_API_KEY", {"https://opencode.ai"}}},
      {"openrouter", {"OPENROUTER_API_KEY", {"https://openrouter.ai"}}}};
}

/// The project's own settings are not read: they could send the user's key anywhere.
std::vector<Api> opencode_apis(const User& user) {
  std::map<std::string, Api> built_in = built_in_providers(user);
  std::vector<Api> apis;
  std::vector<JsonSettings> layers{parse_json_settings(user.variable("OPENCODE_CONFIG_CONTENT"))};
  for (const std::string& file : opencode_settings(user)) layers.push_back(json_settings(user, file));
  for (const JsonSettings& layer : layers) {
    const JsonSettings providers = setting_at(layer, "/provider");
    for (const auto& provider : providers.items()) {
      const auto known = built_in.find(provider.key());
      Api api = known == built_in.end() ? Api() : known->second;
      if (const std::string url = text_at(provider.value(), "/options/baseURL"); !url.empty())
        api.urls = {url};
      constexpr std::string_view kFromVariable = "{env:";
      if (const std::string key = text_at(provider.value(), "/options/apiKey");
          key.starts_with(kFromVariable)) {
        api.key = key.substr(kFromVariable.size(), key.size() - kFromVariable.size() - 1);
      } else if (!key.empty()) {
        const auto holder = std::ranges::find(user.variables, key, &Environment::value_type::second);
        api.key = holder == user.variables.end() ? "" : holder->first;
      }
      if (!api.urls.empty()) apis.push_back(api);
    }
  }
  if (!apis.empty()) return apis;
  for (const auto& [name, api] : built_in) apis.push_back(api);
  return apis_with_keys(user, apis);
}

std::vector<AgentFile> opencode_files(const User& user) {
  std::vector<AgentFile> files{{"$WORKSPACE/opencode.json"}, {"$WORKSPACE/opencode.jsonc"}};
  // XDG_CONFIG_HOME is not passed on, since it would move every program's settings.
  const bool is_moved = opencode_folder(user) != user.path("~/.config/opencode");
  files.push_back({.path = opencode_folder(user), .named_by = is_moved ? "OPENCODE_CONFIG_DIR" : ""});
  for (const char* variable : {"OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"}) {
    if (const std::string path = user.variable(variable); path.starts_with('/')) files.push_back({path});
  }
  // opencode stops if it cannot add this file to a folder of settings.
  for (const std::string folder : {"~/.config/opencode", "~/.opencode", "$WORKSPACE/.opencode"}) {
    files.push_back({.path = folder + "/.gitignore",
                     .blank = ".gitignore\nbun.lock\nnode_modules\npackage-lock.json\npackage.json\n",
                     .is_needed = true});
  }
  return files;
}

/// opencode's snapshots are git repositories, whose settings git would obey outside the sandbox. So the
/// policy denies writing them, and opencode stops unless they are off.
void switch_snapshots_off(Environment& inside) {
  std::string& settings = inside["OPENCODE_CONFIG_CONTENT"];
  settings = patched(settings, {{"snapshot", false}});
}

}  // namespace

Agent opencode() {
  return {"opencode",     "opencode", {"opencode"}, opencode_apis,
          opencode_files, nullptr,    {},           switch_snapshots_off};
}

}  // namespace dshc::driver
