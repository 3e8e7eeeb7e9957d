// GitHub's Copilot CLI.
#include "driver/programs/agents.hpp"
#include "driver/programs/json_settings.hpp"

namespace dshc::driver {
namespace {

/// Copilot CLI exits if it cannot record its first start, so the settings have to say that it has started
/// before.
constexpr const char* kFirstLaunchRecord = R"({"firstLaunchAt": "1970-01-01T00:00:00.000Z"})";

std::vector<Api> copilot_apis(const User& user) {
  if (const std::string url = user.variable("COPILOT_PROVIDER_BASE_URL"); !url.empty())
    return apis_with_keys(
        user, {{"", {url}}, {"COPILOT_PROVIDER_API_KEY", {url}}, {"COPILOT_PROVIDER_BEARER_TOKEN", {url}}});
  // It would take GH_TOKEN too, but that usually has far more rights than Copilot needs.
  return {
      {"COPILOT_GITHUB_TOKEN",
       {"https://api.github.com", "https://api.githubcopilot.com", "https://api.individual.githubcopilot.com",
        "https://api.business.githubcopilot.com", "https://api.enterprise.githubcopilot.com"}}};
}

std::string copilot_answers(const std::string& text, const AgentStart& start) {
  JsonSettings answers = parse_json_settings(text).contains("firstLaunchAt")
                             ? JsonSettings()
                             : parse_json_settings(kFirstLaunchRecord);
  if (start.is_at_terminal) answers["trustedFolders"].push_back(start.user.path("$WORKSPACE"));
  return patched(text, answers);
}

std::vector<AgentFile> copilot_files(const User& /*user*/) {
  return {{"$COPILOT_HOME/config.json", copilot_answers, "copilotTokens", kFirstLaunchRecord, true},
          {"$COPILOT_HOME"}};
}

}  // namespace

Agent copilot() {
  return {"copilot",
          "Copilot CLI",
          {"copilot"},
          copilot_apis,
          copilot_files,
          nullptr,
          {"$COPILOT_HOME/settings.json.lock", "$COPILOT_HOME/config.json.tmp",
           "$COPILOT_HOME/installed-plugins", "$COPILOT_HOME/servers", "$COPILOT_HOME/ide"}};
}

}  // namespace dshc::driver
