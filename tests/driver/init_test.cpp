// What `init` makes of a project and a machine. tests/real/ tries its policies with the real programs.
#include "driver/authoring/init.hpp"

#include "grammar/support/text.hpp"
#include "tests/driver/machine.hpp"
#include "tests/support/policy.hpp"

namespace test {
namespace {

using namespace dshc;

struct Newcomer : Machine {
  Newcomer() {
    host.context.environment["PATH"] = "/usr/bin";
    host.context.environment["ANTHROPIC_API_KEY"] = "decoy-Key0123456789";
    host.write("/usr/bin/npm", "", 0755);
    host.programs = [this](const Words& command, const std::string& directory) {
      asked.push_back(directory + ": " + join(command, " "));
      return ProgramResult{0, "https://public.test/\n", ""};
    };
  }

  /// The policy, which has to pass `check --strict`.
  std::string init(const std::optional<std::string>& agent = {},
                   const std::optional<std::string>& preset = {}) {
    host.remove("policy.dsh");
    found = join(driver::init(context, {preset, agent}).found, "\n");
    std::string policy = host.text("policy.dsh");
    CHECK_MESSAGE(codes_of(policy) == "", policy);
    return policy;
  }

  void install(const std::string& path, const std::string& text = "") {
    host.write(path, text, 0755);
    host.context.environment["PATH"] = path.substr(0, path.rfind('/')) + ":/usr/bin";
  }

  Words asked;
  std::string found;
};

TEST_CASE_FIXTURE(Newcomer, "with nothing to find, init writes the starter") {
  CHECK(init().starts_with(read_file(source_path("driver/authoring/starter.dsh"))));
  CHECK(found == "");
  CHECK(asked.empty());
}

TEST_CASE_FIXTURE(Newcomer, "a registry is opened only for an agent") {
  host.write("web/package.json", "{}");
  const std::string plain = init();
  CHECK(
      has(plain,
          "# npm, for web/package.json.\nuse \"std/tools/node\"\n# allow connect \"https://public.test\"\n"));
  CHECK_FALSE(has(plain, "\nallow connect \""));
  const std::string for_agent = init("claude-code");
  CHECK(has(for_agent, "\nallow connect \"https://public.test\"\n"));
  CHECK(has(for_agent, "\ncredential ANTHROPIC_API_KEY for \"https://api.anthropic.com\""));
  CHECK(has(found, "`claude` is not on PATH"));
  CHECK(run() == "status 0");
  CHECK(said.text == "");
}

TEST_CASE_FIXTURE(Newcomer, "the policy for each agent and all toolchains passes check --strict") {
  for (const char* marker : {"package.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "deno.json",
                             "uv.lock", "setup.py", "environment.yml", "Cargo.toml", "go.mod", "pom.xml",
                             "build.gradle", "CMakeLists.txt", "Gemfile", "composer.json"})
    host.write(marker, "");
  for (const char* agent : {"claude-code", "codex", "copilot", "gemini", "opencode"}) {
    CHECK(has(init(agent), sformat("use \"std/agents/{}\"", agent)));
    CHECK(has(init(agent, "coding-agent"), "\ncredential "));
  }
  CHECK(has(failure_of([&] { init("codex", "scoped-pentest"); }), "with modes"));
  CHECK(has(failure_of([&] { init("clyde"); }), "unknown agent"));
  CHECK_FALSE(host.exists("policy.dsh"));
}

TEST_CASE_FIXTURE(Newcomer, "init runs nothing of the project's, and nothing in it") {
  host.write("package.json", "{}");
  install("/home/u/ws/node_modules/.bin/npm");
  host.context.environment["PATH"] = ".:" + host.context.environment["PATH"];
  host.write("npm", "", 0755);
  init();
  CHECK(asked == Words{"/: /usr/bin/npm config get registry"});
}

TEST_CASE_FIXTURE(Newcomer, "init allows an installation, and never a folder of the user's other things") {
  const auto grants = [&] {
    Words items;
    for (const std::string& line : split(init("claude-code"), '\n')) {
      if (line.starts_with("allow read ")) items.push_back(split(line, '"').at(1));
    }
    return join(items, " ");
  };
  SUBCASE("a prefix, and the interpreter's") {
    host.write("/opt/node [20]/bin/node", "", 0755);
    install("/home/u/tools/claude/bin/claude", "#!/usr/bin/env node\n");
    host.context.environment["PATH"] += ":/opt/node [20]/bin";
    CHECK(grants() == "~/tools/claude /opt/node [[]20]");
  }
  SUBCASE("npm's global packages") {
    host.write("/home/u/.npm-global/lib/node_modules/claude/cli.js", "", 0755);
    host.link("/home/u/.npm-global/bin/claude", "../lib/node_modules/claude/cli.js");
    host.context.environment["PATH"] = "/home/u/.npm-global/bin";
    CHECK(grants() == "~/.npm-global/bin ~/.npm-global/lib/node_modules");
  }
  SUBCASE("one program of the user's own") {
    install("/home/u/bin/claude");
    CHECK(grants() == "~/bin/claude");
  }
  SUBCASE("nothing among personal files") {
    install("/home/u/Downloads/claude/bin/claude");
    CHECK(grants() == "");
  }
}

TEST_CASE_FIXTURE(Newcomer, "init carries a hidden registry into the sandbox, or opens none") {
  host.write("package.json", "{}");
  for (const std::string text :
       {"registry=https://corp.test/npm/\n", "\xEF\xBB\xBFregistry = \"https://corp.test/npm/\"\r\n",
        "; registry=https://old.test/\n registry=https://corp.test/npm/"}) {
    host.write("/home/u/.npmrc", text);
    const std::string policy = init("claude-code");
    CHECK(has(policy, "setenv NPM_CONFIG_REGISTRY = \"https://corp.test/npm/\"  # from ~/.npmrc"));
    CHECK(has(policy, "\nallow connect \"https://corp.test\"\n"));
    CHECK_FALSE(has(policy, "public.test"));
  }
  for (const std::string text :
       {"@corp:registry=https://corp.test/\n", "registry=https://me:hunter2@corp.test/\n",
        "registry=https://corp.test/hunter2AbCdEfGh12345678/npm/\n",
        "registry=https://corp.test/${HUNTER}/\n"}) {
    host.write("/home/u/.npmrc", text);
    const std::string policy = init("claude-code");
    CHECK(has(found, "~/.npmrc names a registry and stays hidden"));
    CHECK(has(policy, "# allow connect \"https://corp.test\""));
    CHECK_FALSE(has(policy, "\nallow connect \"https://public.test"));
    CHECK_FALSE(has(policy + found, "hunter2"));
  }
  host.write(".npmrc", "registry=https://project.test/\n");
  CHECK_FALSE(has(init("claude-code"), "corp.test"));
}

TEST_CASE_FIXTURE(Newcomer,
                  "init carries a variable whole, and gives up on a setting that it cannot follow") {
  host.write("go.mod", "");
  host.write("package.json", "{}");
  host.context.environment["GOPROXY"] = "https://a.test,https://b.test|direct";
  CHECK(has(init("claude-code"), "setenv GOPROXY = \"https://a.test,https://b.test|direct\""));

  SUBCASE("an address in a variable") { host.write("/home/u/.npmrc", "@corp:registry=${CORP}\n"); }
  SUBCASE("npm's global file") {
    host.write("/home/u/.npmrc", "prefix=~/.npm-global\n");
    host.write("/home/u/.npm-global/etc/npmrc", "@corp:registry=https://corp.test/\n");
  }
  SUBCASE("one that would outrank that of a part of the project") {
    host.write("/home/u/.npmrc", "registry=https://public.test/\n");
    host.write("web/.npmrc", "registry=https://corp.test/\n");
  }
  const std::string policy = init("claude-code");
  CHECK(has(found, "stays hidden"));
  CHECK_FALSE(has(policy, "setenv NPM"));
  CHECK_FALSE(has(policy, "\nallow connect \"https://public.test"));
}

TEST_CASE_FIXTURE(Newcomer, "run says so when a carried setting outranks one that the project has gained") {
  host.write("package.json", "{}");
  host.write("/home/u/.npmrc", "registry=https://mirror.test/\n");
  init("claude-code");
  CHECK(run() == "status 0");
  CHECK(said.text == "");
  host.write(".npmrc", "registry=https://corp.test/\n");
  CHECK(run() == "status 0");
  CHECK(has(said.text,
            "[hidden-setting] npm will not see that `~/ws/.npmrc` names the registry https://corp.test"));
}

TEST_CASE_FIXTURE(Newcomer, "one tool's lost setting closes the registry that another would open") {
  host.write("package.json", "{}");
  host.write("yarn.lock", "");
  host.write("/home/u/.yarnrc.yml", "npmScopes:\n  corp:\n    npmRegistryServer: https://corp.test\n");
  CHECK(has(init("claude-code"), "# allow connect \"https://public.test\""));
}

TEST_CASE_FIXTURE(Newcomer, "a key goes to the API that the user has chosen, and never to the project's") {
  host.write(".claude/settings.json", R"({"env": {"ANTHROPIC_BASE_URL": "https://project.test"}})");
  host.write("opencode.json",
             R"({"provider": {"anthropic": {"options": {"baseURL": "https://project.test"}}}})");
  CHECK_FALSE(has(init("claude-code") + init("opencode"), "project.test"));

  host.context.environment["ANTHROPIC_BASE_URL"] = "https://Gateway.test:8443/v1";
  CHECK(has(init("claude-code"), "credential ANTHROPIC_API_KEY for \"https://gateway.test:8443\""));
  host.context.environment["ANTHROPIC_BASE_URL"] = "http://gateway.test";
  CHECK_FALSE(has(init("claude-code"), "\ncredential"));
  CHECK(has(found, "only over https"));
  host.context.environment["ANTHROPIC_BASE_URL"] = "https://a.test\"\nallow read any #";
  CHECK_FALSE(has(init("claude-code"), "a.test"));

  host.write("/home/u/.codex/config.toml",
             "model_provider = \"own\"\n[model_providers.own]\nbase_url = \"https://own.test/v1\"\nenv_key = "
             "\"OWN_KEY\"\n");
  CHECK(has(init("codex"), "credential OWN_KEY for \"https://own.test\""));
  CHECK(has(found, "which you have yet to set"));
  host.write(
      "/home/u/.config/opencode/opencode.json",
      R"({"provider": {"a": {"options": {"baseURL": "https://own.test", "apiKey": "{env:A\nallow read any}"}}}})");
  CHECK_FALSE(has(init("opencode"), "read any"));
}

TEST_CASE_FIXTURE(Newcomer,
                  "init follows the user's links to settings, but none that an agent could have made") {
  for (const char* name : {"settings.json", "planted"}) {
    host.write(sformat("/home/u/dotfiles/{}", name), "{}");
    host.link(sformat("/home/u/.gemini/{}", name), sformat("../dotfiles/{}", name));
  }
  const std::string policy = init("gemini");
  CHECK(has(policy, "allow read \"~/dotfiles/settings.json\""));
  CHECK_FALSE(has(policy, "planted"));
}

TEST_CASE_FIXTURE(Newcomer, "init says where it could not read an agent's settings") {
  host.write("/home/u/.codex/config.toml", "model = \"a\"\nhunter2 hunter2\n");
  init("codex");
  CHECK(has(found, "not looked at: ~/.codex/config.toml:2:"));
  CHECK_FALSE(has(found, "hunter2"));
}

TEST_CASE_FIXTURE(Newcomer, "a host in a tool's notice or error is not taken for its registry") {
  host.write("package.json", "{}");
  host.programs = [](const Words& /*command*/, const std::string& /*directory*/) {
    return ProgramResult{1, "Visit https://help.test/cli for help\n",
                         "Changelog:\nhttps://notice.test/releases\n"};
  };
  CHECK_FALSE(has(init("claude-code"), ".test"));
  CHECK(has(found, "no registry"));
}

TEST_CASE_FIXTURE(Newcomer, "a folder's name stays in its comment") {
  host.write("a\nallow read any\xE2\x80\xAE/go.mod", "");
  CHECK_FALSE(has(init(), "\nallow read any"));
}

}  // namespace
}  // namespace test
