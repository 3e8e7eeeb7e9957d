// What `run` shows agents and toolchains of their settings, and what it warns of. Every key is a decoy.
#include "driver/launch/substitutes.hpp"
#include "grammar/support/limits.hpp"
#include "grammar/support/text.hpp"
#include "tests/driver/machine.hpp"
#include "tests/support/policy.hpp"
#include "tests/support/scratch.hpp"

namespace test {
namespace {

using namespace dshc;

const std::string kApiKey = "decoy-Key0123456789abcdefghij";
const std::string kClaudeState = "/home/u/.claude.json";

struct WithAgent : Machine {
  void use(const std::string& agent, const std::string& key, const std::string& more = "") {
    host.context.environment[key] = kApiKey;
    host.write("policy.dsh", sformat("{}use \"std/agents/{}\"\nallow connect \"https://api.test\"\n"
                                     "credential {} for \"https://api.test\"\n{}",
                                     kWorkspacePolicy, agent, key, more));
  }

  /// Runs the command, and returns what it finds in a file.
  std::string shown(const std::string& path) {
    REQUIRE(run() == "status 0");
    const auto& substitutes = runtime.started.back().substitutes;
    return substitutes.contains(path) ? substitutes.at(path) : host.text(path);
  }

  /// Runs the command, and returns what dshc has said.
  std::string remarks() {
    said.text.clear();
    CHECK(run() == "status 0");
    return said.text;
  }
};

TEST_CASE_FIXTURE(WithAgent, "an agent's first questions are answered in a copy, and only at a terminal") {
  use("claude-code", "ANTHROPIC_API_KEY");
  CHECK(shown(kClaudeState) == "(missing)");

  runtime.has_terminal = true;
  const std::string own = "\xEF\xBB\xBF{\"theme\": \"dark\"}\r\n";
  host.write(kClaudeState, own);
  const json state = json::parse(shown(kClaudeState));
  CHECK(state["theme"] == "dark");
  CHECK(state["projects"]["/home/u/ws"]["hasTrustDialogAccepted"] == true);
  CHECK(runtime.started.back().proxy.keys.front().placeholder.ends_with(
      state["customApiKeyResponses"]["approved"][0].get<std::string>()));
  CHECK(host.text(kClaudeState) == own);

  for (const std::string& malformed :
       Words{"{", "[]", "\xFF", "{\"a\":" + std::string(200'000, '[') + std::string(200'000, ']') + "}"}) {
    host.write(kClaudeState, malformed);
    CHECK(shown(kClaudeState) == malformed);
  }
}

TEST_CASE_FIXTURE(WithAgent, "a folder that the user distrusts stays so for Codex and Gemini CLI") {
  runtime.has_terminal = true;
  use("codex", "OPENAI_API_KEY", "use \"std/agents/gemini\"\n");
  host.write("/home/u/.codex/config.toml",
             "[features]\nx = true\n[projects.\"/home/u/ws\"]\ntrust_level = \"untrusted\"\n");
  host.write("/home/u/.gemini/trustedFolders.json", R"({"/home/u": "DO_NOT_TRUST"})");
  const std::string settings = shown("/home/u/.codex/config.toml");
  for (const char* part : {"untrusted", "x = true", "daemon_auto_start = false", "OPENAI_API_KEY"})
    CHECK(has(settings, part));
  CHECK_FALSE(has(shown("/home/u/.gemini/trustedFolders.json"), "TRUST_FOLDER"));
}

TEST_CASE_FIXTURE(WithAgent, "Gemini CLI's administrator has the last word") {
  use("gemini", "GEMINI_API_KEY");
  host.write("/etc/gemini-cli/settings.json", R"({"tools": {"exclude": ["a"], "core": ["a"]}})");
  host.write("/etc/gemini-cli/system-defaults.json", R"({"ui": {"theme": "a", "hideTips": true}})");
  host.write("/home/u/.gemini/settings.json",
             R"({"tools": {"exclude": ["b"], "core": ["b"]}, "ui": {"theme": "b"}})");
  CHECK(json::parse(shown("/home/u/.gemini/settings.json"))["tools"] ==
        json::parse(R"({"exclude": ["b", "a"], "core": ["a"]})"));
  CHECK(json::parse(shown("/home/u/.gemini/settings.json"))["ui"] ==
        json::parse(R"({"theme": "b", "hideTips": true})"));
}

TEST_CASE_FIXTURE(WithAgent, "a key in an agent's settings is hidden, or else the user is told") {
  use("claude-code", "ANTHROPIC_API_KEY");
  host.write(kClaudeState, R"({"primaryApiKey": "decoy-login"})");
  host.write("/home/u/.claude/settings.json", R"({"env": {"ANTHROPIC_API_KEY": ")" + kApiKey + "\"}}");
  CHECK_FALSE(has(shown(kClaudeState), "decoy-login"));
  CHECK_FALSE(has(shown("/home/u/.claude/settings.json"), kApiKey));
  CHECK(remarks() == "");

  SUBCASE("without namespaces") {
    runtime.scripts = {{TargetId::kLandlock}};
    CHECK(has(run(), "`~/.claude/settings.json` holds the key of the credential"));
    host.remove("/home/u/.claude/settings.json");
    CHECK(has(remarks(), "[key-in-settings] `~/.claude.json`"));
  }
  SUBCASE("a token for something else") {
    host.write(kClaudeState, R"({"mcpServers": {"a": {"env": {"T": "ghp_)" + std::string(36, 'a') + "\"}}}}");
    CHECK(has(remarks(), "[key-in-settings]"));
    request.choices.strict = true;
    CHECK(has(run(), "not run"));
  }
  SUBCASE("in any file beside its settings") {
    for (const std::string path :
         {"/home/u/ws/.claude/settings.local.json", "/home/u/.claude/settings.json.bak"}) {
      host.write(path, kApiKey);
      CHECK_FALSE(has(shown(path), kApiKey));
    }
  }
  SUBCASE("known only by its name") {
    host.write(
        kClaudeState,
        R"({"env": {"A_TOKEN": "${A_TOKEN}", "MAX_THINKING_TOKENS": "10000000", "PLAIN": "0123456789"}})");
    CHECK(remarks() == "");
    host.write(kClaudeState, R"({"env": {"DB_PASSWORD": "0123456789"}})");
    CHECK(has(remarks(), "[key-in-settings]"));
  }
  SUBCASE("in a file that dshc cannot parse") {
    host.write(kClaudeState, R"({"primaryApiKey": "decoy-login", "cut": "\ud83d"})");
    CHECK(has(remarks(), "[key-in-settings]"));
  }
  SUBCASE("in a file that dshc cannot read") {
    runtime.has_terminal = true;
    host.write(kClaudeState, R"({"primaryApiKey": "decoy-login"})" + std::string(limits::kFileBytes, ' '));
    CHECK(has(remarks(), "[key-in-settings] `~/.claude.json` is too large"));
    CHECK_FALSE(runtime.started.back().substitutes.contains(kClaudeState));
  }
  SUBCASE("accepted") {
    use("claude-code", "ANTHROPIC_API_KEY",
        "accept key-in-settings for \"~/.claude.json\" because \"a test\"\n");
    CHECK(codes_of(host.text("policy.dsh")) == "");
    CHECK(has(shown(kClaudeState), "decoy-login"));
    CHECK(remarks() == "");
  }
}

TEST_CASE_FIXTURE(WithAgent, "settings that a variable moves out of sight, or into reach, are reported") {
  use("opencode", "ANTHROPIC_API_KEY", "use \"std/agents/claude-code\"\n");
  host.write("/home/u/settings/opencode/opencode.json", "{}");
  SUBCASE("one file") {
    host.context.environment["OPENCODE_CONFIG"] = "/home/u/settings/opencode/opencode.json";
  }
  SUBCASE("all") { host.context.environment["XDG_CONFIG_HOME"] = "/home/u/settings"; }
  CHECK(has(remarks(), "[hidden-setting] opencode will not find its settings in `~/settings/opencode"));
  host.context.environment["CLAUDE_CONFIG_DIR"] = "/home/u/ws/claude";
  CHECK(has(remarks(), "[host-code-writable]"));
}

TEST_CASE_FIXTURE(WithAgent, "opencode keeps the settings in its variable, and takes no snapshots") {
  use("opencode", "ANTHROPIC_API_KEY");
  host.context.environment["OPENCODE_CONFIG_CONTENT"] = R"({"permission": {"bash": "deny"}})";
  CHECK(remarks() == "");
  CHECK(json::parse(runtime.started.back().command.environment.at("OPENCODE_CONFIG_CONTENT")) ==
        json::parse(R"({"permission": {"bash": "deny"}, "snapshot": false})"));
}

TEST_CASE_FIXTURE(WithAgent, "no copy shows a file that the policy hides") {
  runtime.has_terminal = true;
  host.write("/home/u/dotfiles/claude.json", "{}");
  host.link("/home/u/.claude/settings.json", "../dotfiles/claude.json");
  host.write(kClaudeState, "{}");
  use("claude-code", "ANTHROPIC_API_KEY", "deny read \"~/.claude.json\"\n");
  CHECK(
      has(remarks(), "[hidden-setting] Claude Code will not find its settings in `~/.claude/settings.json`"));
  CHECK(runtime.started.back().substitutes.empty());
}

TEST_CASE_FIXTURE(
    WithAgent,
    "a file that an agent needs is made for a sound policy, and through no link of the project's") {
  host.link(".opencode", "/srv");
  host.directory("/srv");
  use("opencode", "ANTHROPIC_API_KEY", kFailingAssertion);
  CHECK(has(run(), "not run"));
  CHECK_FALSE(host.exists("/home/u/.config"));
  use("opencode", "ANTHROPIC_API_KEY");
  CHECK(has(shown("/home/u/.config/opencode/.gitignore"), "node_modules"));
  CHECK_FALSE(host.exists("/srv/.gitignore"));
  CHECK_FALSE(host.exists("/home/u/.opencode"));
}

TEST_CASE_FIXTURE(WithAgent, "the user is told to switch an agent's own sandbox off, until that is done") {
  use("codex", "CODEX_API_KEY", "use \"std/agents/claude-code\"\nuse \"std/agents/gemini\"\n");
  const auto advice = [&](const Words& command) {
    request.command = command;
    return remarks();
  };
  CHECK(has(advice({"/usr/bin/codex", "exec", "go"}), "--sandbox danger-full-access"));
  CHECK(advice({"codex", "--sandbox", "danger-full-access"}) == "");
  CHECK(advice({"grep", "codex"}) + advice({"claude"}) + advice({"gemini"}) == "");
  CHECK(has(advice({"sh", "-c", "cd sub; codex"}), "cannot start inside"));
  CHECK(has(advice({"gemini", "-s"}), "GEMINI_SANDBOX=false"));
  host.write(".claude/settings.json", R"({"sandbox": {"enabled": true}})");
  CHECK(has(advice({"claude"}), "--settings"));
  CHECK(advice({"claude", "--settings", R"({"sandbox": {"enabled": false}})"}) == "");
}

TEST_CASE_FIXTURE(WithAgent,
                  "a hidden registry is reported wherever its tool could fall back on the public one") {
  struct Hidden {
    std::string marker;
    std::string file;
    std::string text;
  };
  for (const Hidden& each : std::vector<Hidden>{
           {"package.json", ".npmrc", "@corp:registry=https://corp.test/"},
           {"yarn.lock", ".yarnrc.yml", "npmRegistryServer: \"https://corp.test\""},
           {"bun.lock", ".bunfig.toml",
            "[install]\nregistry = { url = \"https://corp.test\", token = \"t\" }"},
           {"setup.py", ".pip/pip.conf", "[global]\nextra-index-url =\n  https://corp.test/simple"},
           {"uv.lock", ".config/uv/uv.toml", "[[index]]\nurl = \"https://corp.test\""},
           {"environment.yml", ".condarc", "channels:\n  - https://corp.test/c"},
           {"Cargo.toml", ".cargo/config.toml", "[source.corp]\nregistry = \"sparse+https://corp.test/\""},
           {"go.mod", ".config/go/env", "GOPROXY=https://corp.test,direct"},
           {"pom.xml", ".m2/settings.xml",
            "<!-- <mirror><url>https://old.test</url> -->\n<mirror>\n<url>https://corp.test</url>"},
           {"build.gradle", ".gradle/init.d/a.gradle", "maven { url 'https://corp.test' }"},
           {"Gemfile", ".bundle/config", "BUNDLE_MIRROR__HTTPS://PUBLIC__TEST/: \"https://corp.test\""},
           {"composer.json", ".composer/config.json",
            R"({"url": "https:\/\/corp.test", "type": "composer"})"}}) {
    INFO(each.file);
    host.write("/home/u/" + each.file, each.text);
    host.write("policy.dsh", kWorkspacePolicy + "allow connect \"https://public.test\"\n");
    CHECK(remarks() == "");
    host.write(each.marker, "");
    CHECK(has(remarks(), "[hidden-setting]"));
    CHECK(has(said.text, "names the registry https://corp.test,"));
    host.write("policy.dsh", kWorkspacePolicy);
    CHECK(remarks() == "");
    host.remove(each.marker);
    host.remove("/home/u/" + each.file);
  }
}

TEST_CASE_FIXTURE(WithAgent,
                  "a registry's variable that is dropped, or a file that a variable moves, is hidden too") {
  host.write("policy.dsh", "use \"preset/coding-agent\"\nallow connect \"*:443\"\n");
  host.context.environment["PIP_INDEX_URL"] = "https://me:hunter2@corp.test/simple";
  CHECK(has(remarks(), "pip will not see that `PIP_INDEX_URL` names the registry https://corp.test,"));
  host.context.environment.erase("PIP_INDEX_URL");

  host.write("go.mod", "");
  host.write("/home/u/ws/settings/go/env", "GOPROXY=https://corp.test\n");
  host.context.environment["XDG_CONFIG_HOME"] = "/home/u/ws/settings";
  CHECK(has(remarks(), "go will not see"));
}

TEST_CASE_FIXTURE(WithAgent, "Cargo's settings follow it into the sandbox's own cache") {
  const std::string settings = "source.corp.registry = \"sparse+https://corp.test/\"\n";
  host.write("/home/u/.cargo/config.toml", settings);
  host.write("/srv/ws/Cargo.toml", "");
  host.write("policy.dsh", "use \"preset/coding-agent\"\nuse \"std/own-caches\"\n");
  request.choices.values = {{"WORKSPACE", "/srv/ws"}};
  CHECK(shown("/home/u/.cache/dshc-sandbox/cargo/config.toml") == settings);
  CHECK(remarks() == "");
  runtime.scripts = {{TargetId::kLandlock}};
  CHECK(has(remarks(), "[hidden-setting]"));
}

TEST_CASE("with std/own-caches, no toolchain's module lets the home's other files be written") {
  std::string policy = "use \"preset/coding-agent\"\nuse \"std/own-caches\"\nsystems linux, macos\n";
  for (const char* tool : {"asdf", "bun", "conda", "deno", "mise", "php", "ruby"})
    policy += sformat("use \"std/tools/{}\"\n", tool);
  CHECK(codes_of(policy + "assert deny write \"~/{.*,go,Library}\" except \"~/.cache/dshc-sandbox\"\n") ==
        "");
}

TEST_CASE_FIXTURE(Machine,
                  "what a rival makes in place of a blank file counts only if it is a regular file") {
  std::string wanted;
  SUBCASE("a file") {
    host.before_creating = [&](const std::string& path) { host.write(path, "{}"); };
    wanted = kClaudeState;
  }
  SUBCASE("a directory") {
    host.before_creating = [&](const std::string& path) { host.directory(path); };
  }
  SUBCASE("a link") {
    host.before_creating = [&](const std::string& path) { host.link(path, "ws/policy.dsh"); };
  }
  const Loaded loaded(kWorkspacePolicy);
  const Values values{{"HOME", "/home/u"}, {"WORKSPACE", "/home/u/ws"}, {"TMPDIR", "/tmp"}};
  CHECK(driver::ensure_file(context, loaded.effective(Os::kLinux, values), kClaudeState, "{}") == wanted);
}

}  // namespace
}  // namespace test
