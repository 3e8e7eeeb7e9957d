// Anthropic's Claude Code.
#include "driver/programs/agents.hpp"
#include "driver/programs/json_settings.hpp"

namespace dshc::driver {
namespace {

std::vector<Api> claude_apis(const User& user) {
  const JsonSettings settings = json_settings(user, "$CLAUDE_CONFIG_DIR/settings.json");
  std::string url = text_at(settings, "/env/ANTHROPIC_BASE_URL");
  if (url.empty()) url = user.variable("ANTHROPIC_BASE_URL");
  if (url.empty()) url = "https://api.anthropic.com";
  const std::vector<Api> apis{
      {"ANTHROPIC_API_KEY", {url}}, {"ANTHROPIC_AUTH_TOKEN", {url}}, {"CLAUDE_CODE_OAUTH_TOKEN", {url}}};
  for (const Api& api : apis) {
    if (!text_at(settings, "/env/" + api.key).empty()) return {api};
  }
  return apis_with_keys(user, apis);
}

std::string claude_answers(const std::string& text, const AgentStart& start) {
  if (!start.is_at_terminal) return text;
  JsonSettings answers;
  answers["hasCompletedOnboarding"] = true;
  answers["projects"][start.user.path("$WORKSPACE")]["hasTrustDialogAccepted"] = true;
  // At a terminal, Claude Code uses a key only if the key's last characters are on its list of approved ones.
  constexpr std::size_t kEnd = 20;
  if (const std::string key = start.placeholder("ANTHROPIC_API_KEY"); !key.empty())
    answers["customApiKeyResponses"]["approved"].push_back(
        key.substr(key.size() - std::min(key.size(), kEnd)));
  return patched(text, answers);
}

std::vector<AgentFile> claude_files(const User& user) {
  const bool is_moved = !user.variable("CLAUDE_CONFIG_DIR").empty();
  return {{is_moved ? "$CLAUDE_CONFIG_DIR/.claude.json" : "~/.claude.json", claude_answers, "primaryApiKey",
           "{}\n"},
          {"$CLAUDE_CONFIG_DIR"},
          {"$WORKSPACE/.claude"},
          {"$WORKSPACE/.mcp.json"}};
}

std::string claude_sandbox(const User& user, const std::vector<std::string>& command) {
  const auto sets_it = [](const std::string& argument) {
    return argument.find("\"sandbox\"") != std::string::npos;
  };
  if (std::ranges::any_of(command, sets_it)) return "";
  for (const char* file : {"$WORKSPACE/.claude/settings.local.json", "$WORKSPACE/.claude/settings.json",
                           "$CLAUDE_CONFIG_DIR/settings.json"}) {
    const JsonSettings enabled = setting_at(json_settings(user, file), "/sandbox/enabled");
    if (enabled.is_boolean())
      return enabled.get<bool>() ? R"(add --settings '{"sandbox": {"enabled": false}}')" : "";
  }
  return "";
}

}  // namespace

Agent claude_code() {
  return {"claude-code",
          "Claude Code",
          {"claude"},
          claude_apis,
          claude_files,
          claude_sandbox,
          {"$CLAUDE_CONFIG_DIR/plugins", "$CLAUDE_CONFIG_DIR/shell-snapshots"}};
}

}  // namespace dshc::driver
