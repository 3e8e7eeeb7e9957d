// OpenAI's Codex.
#include "driver/programs/agents.hpp"
#include "grammar/documents/document.hpp"
#include "grammar/documents/json.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

constexpr const char* kCodexSettings = "$CODEX_HOME/config.toml";
constexpr const char* kNoCodexSandbox = "danger-full-access";

/// The text of the value that `keys` lead to in the user's settings, or else in the administrator's; or "".
std::string codex_setting(const User& user, const std::vector<std::string>& keys) {
  for (const char* file : {kCodexSettings, "/etc/codex/config.toml"}) {
    const Source source(file, user.files.contents(user.path(file)));
    try {
      const Node top = read_toml(source);
      const Node* node = &top;
      for (const std::string& key : keys) node = &(*node)[key];
      if (!node->text.empty()) return node->text;
    } catch (const BadDocument&) {
      // Codex itself says what is wrong with the file.
    }
  }
  return "";
}

std::string openai_url(const User& user) {
  std::string url = codex_setting(user, {"openai_base_url"});
  if (url.empty()) url = user.variable("OPENAI_BASE_URL");
  return url.empty() ? "https://api.openai.com/v1" : url;
}

std::vector<Api> codex_apis(const User& user) {
  const std::string provider = codex_setting(user, {"model_provider"});
  const std::string url = codex_setting(user, {"model_providers", provider, "base_url"});
  if (!url.empty()) return {{codex_setting(user, {"model_providers", provider, "env_key"}), {url}}};
  return apis_with_keys(user,
                        {{"OPENAI_API_KEY", {openai_url(user)}}, {"CODEX_API_KEY", {openai_url(user)}}});
}

std::string codex_answers(const std::string& text, const AgentStart& start) {
  const User& user = start.user;
  // The built-in provider takes its key from the stored login, except that `codex exec` takes CODEX_API_KEY.
  const std::string key = start.placeholder("CODEX_API_KEY").empty() ? "OPENAI_API_KEY" : "CODEX_API_KEY";
  const std::string provider = codex_setting(user, {"model_provider"});
  const bool needs_provider = !start.placeholder(key).empty() && (provider.empty() || provider == "openai") &&
                              (start.is_at_terminal || key != "CODEX_API_KEY");
  // TOML's strings are written as JSON's.
  std::string answers;
  if (needs_provider) {
    answers = sformat(
        "model_provider = \"dshc\"\nmodel_providers.dshc = {{name = \"OpenAI\", base_url = {}, env_key = "
        "{}}}\n",
        json_string(openai_url(user)), json_string(key));
  }
  if (start.is_at_terminal) {
    // Its background server would be shared with the sessions outside the sandbox.
    answers += "features.daemon_auto_start = false\n";
    const std::string workspace = user.path("$WORKSPACE");
    if (codex_setting(user, {"projects", workspace, "trust_level"}).empty())
      answers += sformat("projects.{}.trust_level = \"trusted\"\n", json_string(workspace));
  }
  try {
    return answers.empty() ? text : patched_toml({kCodexSettings, text}, {"answers", answers});
  } catch (const BadDocument&) {
    return text;
  }
}

std::vector<AgentFile> codex_files(const User& /*user*/) {
  return {{kCodexSettings, codex_answers}, {"$CODEX_HOME"}, {"$WORKSPACE/.codex"}};
}

std::string codex_sandbox(const User& user, const std::vector<std::string>& command) {
  const std::string line = join(command, " ");
  for (const char* option : {kNoCodexSandbox, "--yolo", "--dangerously-bypass-approvals-and-sandbox"}) {
    if (line.find(option) != std::string::npos) return "";
  }
  const bool chooses = line.find(" --sandbox") != std::string::npos || line.find(" -s ") != std::string::npos;
  if (!chooses && codex_setting(user, {"sandbox_mode"}) == kNoCodexSandbox) return "";
  return sformat("start it with --sandbox {}", kNoCodexSandbox);
}

}  // namespace

Agent codex() {
  return {"codex",
          "Codex",
          {"codex", "--sandbox", kNoCodexSandbox},
          codex_apis,
          codex_files,
          codex_sandbox,
          {"$CODEX_HOME/tmp", "$CODEX_HOME/.tmp", "$CODEX_HOME/skills", "$CODEX_HOME/shell_snapshots",
           "$CODEX_HOME/tui-thread-reference-capabilities"}};
}

}  // namespace dshc::driver
