// Google's Gemini CLI.
#include "compiler/sets/path.hpp"
#include "driver/programs/agents.hpp"
#include "driver/programs/json_settings.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

std::vector<Api> gemini_apis(const User& user) {
  const std::string url = user.variable("GOOGLE_GEMINI_BASE_URL");
  return {{"GEMINI_API_KEY", {url.empty() ? "https://generativelanguage.googleapis.com" : url}}};
}

constexpr const char* kGeminiPolicies = "/etc/gemini-cli/policies";

std::string administrators_file(const User& user, const char* variable, const char* name) {
  const std::string moved = user.variable(variable);
  return moved.starts_with('/') ? moved : sformat("/etc/gemini-cli/{}", name);
}

std::string system_settings(const User& user) {
  return administrators_file(user, "GEMINI_CLI_SYSTEM_SETTINGS_PATH", "settings.json");
}

std::string system_defaults(const User& user) {
  return administrators_file(user, "GEMINI_CLI_SYSTEM_DEFAULTS_PATH", "system-defaults.json");
}

/// Lays `upper` over `lower` as Gemini CLI does: hooks and lists of what is excluded add up, and all else is
/// replaced.
void overlay(JsonSettings& lower, const JsonSettings& upper, bool adds_up = false) {
  if (lower.is_object() && upper.is_object()) {
    for (const auto& member : upper.items()) {
      const std::string& key = member.key();
      overlay(lower[key], member.value(),
              adds_up || key == "hooks" || key == "disabled" || key.starts_with("exclude"));
    }
  } else if (adds_up && lower.is_array() && upper.is_array()) {
    lower.insert(lower.end(), upper.begin(), upper.end());
  } else {
    lower = upper;
  }
}

/// Gemini CLI skips its administrator's files unless root owns them, and in a user namespace root seems to
/// own nothing. So their settings are put into the user's.
std::string with_administrators(const std::string& text, const User& user) {
  const auto layer = [&](const std::string& path) {
    const JsonSettings settings = user.may_read(user.path(path)) ? json_settings(user, path) : JsonSettings();
    return settings.is_object() ? settings : JsonSettings::object();
  };
  JsonSettings all = layer(system_defaults(user));
  const JsonSettings own = parse_json_settings(text);
  if (!own.is_object()) return text;
  overlay(all, own);
  overlay(all, layer(system_settings(user)));
  if (const Listing policies = user.files.list(user.files.real_path("/", kGeminiPolicies))) {
    // These paths take the place of the user's own folder.
    if (!all["policyPaths"].is_array() || all["policyPaths"].empty())
      all["policyPaths"] = {user.path("~/.gemini/policies")};
    // Gemini CLI would skip the folder in this list too, but not its files.
    for (const DirectoryEntry& entry : *policies)
      all["policyPaths"].push_back(child_of(kGeminiPolicies, entry.name));
  }
  return patched(text, all);
}

std::string gemini_users_settings(const std::string& own, const AgentStart& start) {
  std::string text = with_administrators(own, start.user);
  const std::string chosen = text_at(parse_json_settings(text), "/security/auth/selectedType");
  if (start.placeholder("GEMINI_API_KEY").empty() || !(chosen.empty() || chosen == "oauth-personal"))
    return text;
  JsonSettings answers;
  answers["security"]["auth"]["selectedType"] = "gemini-api-key";
  return patched(text, answers);
}

std::string gemini_trust(const std::string& text, const AgentStart& start) {
  const std::string workspace = start.user.path("$WORKSPACE");
  const JsonSettings known = parse_json_settings(text);
  if (!start.is_at_terminal || !known.is_object()) return text;
  for (const auto& folder : known.items()) {
    if (is_within(workspace, folder.key())) return text;
  }
  return patched(text, {{workspace, "TRUST_FOLDER"}});
}

std::vector<AgentFile> gemini_files(const User& user) {
  return {{"~/.gemini/settings.json", gemini_users_settings, "", "{}\n"},
          {"~/.gemini/trustedFolders.json", gemini_trust, "", "{}\n"},
          {"$WORKSPACE/.gemini"},
          {"~/.gemini"},
          {system_settings(user)},
          {system_defaults(user)}};
}

std::string gemini_sandbox(const User& user, const std::vector<std::string>& command) {
  bool is_on = std::ranges::count(command, "--sandbox") + std::ranges::count(command, "-s") != 0;
  for (const char* file : {"~/.gemini/settings.json", "$WORKSPACE/.gemini/settings.json"}) {
    const JsonSettings setting = setting_at(json_settings(user, file), "/tools/sandbox");
    is_on |= !setting.is_null() && setting != false && setting_at(setting, "/enabled") != false;
  }
  if (const std::string value = user.variable("GEMINI_SANDBOX"); !value.empty())
    is_on = value != "false" && value != "0";
  return is_on ? "set GEMINI_SANDBOX=false" : "";
}

}  // namespace

Agent gemini() { return {"gemini", "Gemini CLI", {"gemini"}, gemini_apis, gemini_files, gemini_sandbox}; }

}  // namespace dshc::driver
