#include "driver/programs/toolchains.hpp"

#include "compiler/sets/path.hpp"

namespace dshc::driver {
namespace {

using Syntax = std::vector<RegistrySyntax>;

/// Any address on a line that is no comment.
RegistrySyntax any_address() { return {R"(^[^#;\n]*?URL)"}; }

/// `NAME = URL`, as INI, TOML and YAML write it.
RegistrySyntax assigned(const std::string& name, const std::string& variable = "") {
  return {R"(^[ \t]*"?)" + name + R"("?[\s=:]+["'\[]*VALUE)", variable};
}

SettingsFile in_config_home(const std::string& rest, const Syntax& syntax) {
  return {"~/.config/" + rest, syntax, "XDG_CONFIG_HOME", "/" + rest};
}

/// A client of npm's registry, which takes that from `variable` or from npm's own files.
Toolchain npm_client(Toolchain client, const std::string& variable) {
  const Syntax syntax{assigned("registry", variable), assigned(R"(@[\w.-]+:registry)")};
  client.settings.insert(client.settings.end(), {{"$WORKSPACE/.npmrc", syntax},
                                                 {"~/.npmrc", syntax, "NPM_CONFIG_USERCONFIG"},
                                                 {.path = "~/.npmrc",
                                                  .syntax = syntax,
                                                  .rest_of_path = "/etc/npmrc",
                                                  .located_by = R"(^\s*prefix\s*=\s*"?([~/][^"\r\n]*))"},
                                                 {"/etc/npmrc", syntax, "NPM_CONFIG_PREFIX", "/etc/npmrc"},
                                                 {"/etc/npmrc", syntax, "NPM_CONFIG_GLOBALCONFIG"},
                                                 {"/etc/npmrc", syntax}});
  client.variables.insert(client.variables.end(), {"npm_config_registry", "npm_config_@"});
  if (client.queries.empty()) client.queries = {{{"npm", "config", "get", "registry"}}};
  client.ecosystem = "node";
  return client;
}

std::vector<Toolchain> javascript_tools() {
  const Syntax pnpm{assigned("registry", "pnpm_config_registry"), any_address()};
  const Syntax yarn{assigned("registry", "YARN_REGISTRY"), assigned(R"(@[\w.-]+:registry)")};
  const Syntax berry{{R"(^npmRegistryServer:\s*["']?URL)", "YARN_NPM_REGISTRY_SERVER"},
                     assigned("npmRegistryServer")};
  const Syntax bun{assigned("registry", "BUN_CONFIG_REGISTRY"), any_address()};
  return {
      npm_client({.programs = {"npm", "node", "npx", "corepack"},
                  .module = "node",
                  .markers = {"package.json"},
                  .is_used_anywhere = true},
                 "NPM_CONFIG_REGISTRY"),
      npm_client({.programs = {"pnpm", "pnpx"},
                  .module = "node",
                  .markers = {"pnpm-lock.yaml", "pnpm-workspace.yaml"},
                  .settings = {in_config_home("pnpm/config.yaml", pnpm), in_config_home("pnpm/rc", pnpm),
                               in_config_home("pnpm/auth.ini", pnpm)},
                  .variables = {"pnpm_config_registry"},
                  .queries = {{{"pnpm", "config", "get", "registry"}}}},
                 "pnpm_config_registry"),
      npm_client({.programs = {"yarn"},
                  .module = "node",
                  .markers = {"yarn.lock", ".yarnrc.yml"},
                  .settings = {{"$WORKSPACE/.yarnrc", yarn},
                               {"$WORKSPACE/.yarnrc.yml", berry},
                               {"~/.yarnrc", yarn},
                               {"~/.yarnrc.yml", berry}},
                  .variables = {"yarn_registry", "yarn_npm_registry_server"},
                  .queries = {{{"yarn", "config", "get", "registry"}},
                              {{"yarn", "config", "get", "npmRegistryServer"}}}},
                 "YARN_REGISTRY"),
      npm_client({.programs = {"bun", "bunx"},
                  .module = "bun",
                  .markers = {"bun.lock", "bun.lockb", "bunfig.toml"},
                  .settings = {{"$WORKSPACE/bunfig.toml", bun}, {"~/.bunfig.toml", bun}},
                  .variables = {"bun_config_registry"}},
                 "NPM_CONFIG_REGISTRY"),
      npm_client({.programs = {"deno"},
                  .module = "deno",
                  .markers = {"deno.json", "deno.jsonc", "deno.lock"},
                  .variables = {"jsr_url"}},
                 "NPM_CONFIG_REGISTRY"),
  };
}

std::vector<Toolchain> python_tools() {
  const Syntax pip{assigned("index[-_]url", "PIP_INDEX_URL"),
                   assigned("extra[-_]index[-_]url", "PIP_EXTRA_INDEX_URL"), any_address()};
  const Syntax uv{assigned("index-url", "UV_DEFAULT_INDEX"),
                  {R"(^url\s*=\s*"URL"[^\[]*default\s*=\s*true)", "UV_DEFAULT_INDEX"},
                  {R"(^default\s*=\s*true[^\[]*url\s*=\s*"URL)", "UV_DEFAULT_INDEX"},
                  any_address()};
  const Syntax conda{assigned("channel_alias", "CONDA_CHANNEL_ALIAS"), any_address()};
  const RegistryQuery pips_own{{"python3", "-I", "-c",
                                "from pip._internal.models.index import PyPI as p; print(p.simple_url, "
                                "'https://' + p.file_storage_domain, sep='\\n')"}};
  return {
      {.programs = {"pip", "pip3", "python3", "python", "poetry"},
       .module = "python",
       .markers = {"pyproject.toml", "requirements.txt", "setup.py", "Pipfile"},
       .homes = {"PYENV_ROOT", "VIRTUAL_ENV"},
       .settings = {{"$WORKSPACE/requirements.txt", {assigned("(?:-i|--index-url|--extra-index-url)")}},
                    {"$WORKSPACE/pyproject.toml", {{R"(^\[\[tool\.poetry\.source\]\][^\[]*url\s*=\s*"URL)"}}},
                    {"~/.config/pip/pip.conf", pip, "PIP_CONFIG_FILE"},
                    in_config_home("pip/pip.conf", pip),
                    {"~/.pip/pip.conf", pip},
                    {"~/Library/Application Support/pip/pip.conf", pip},
                    {"/etc/pip.conf", pip},
                    {"/etc/xdg/pip/pip.conf", pip}},
       .variables = {"pip_index_url", "pip_extra_index_url"},
       .queries = {pips_own},
       .is_used_anywhere = true},
      {.programs = {"uv", "uvx"},
       .module = "python",
       .markers = {"uv.lock", "uv.toml"},
       .settings = {{"$WORKSPACE/uv.toml", uv},
                    {"$WORKSPACE/pyproject.toml",
                     {assigned("index-url", "UV_DEFAULT_INDEX"),
                      assigned("extra-index-url"),
                      {R"(^\[\[tool\.uv\.index\]\][^\[]*url\s*=\s*"URL)"}}},
                    {"~/.config/uv/uv.toml", uv, "UV_CONFIG_FILE"},
                    in_config_home("uv/uv.toml", uv),
                    {"/etc/uv/uv.toml", uv}},
       .variables = {"uv_index", "uv_default_index", "uv_extra_index_url"},
       .queries = {{{"uv", "help", "pip", "install"}, "by default: <URL"}, pips_own}},
      {.programs = {"conda", "mamba", "micromamba"},
       .module = "conda",
       .markers = {"environment.yml", "environment.yaml"},
       .homes = {"CONDA_PREFIX"},
       .settings = {{"$WORKSPACE/environment.yml", {assigned("-")}},
                    {"~/.condarc", conda, "CONDARC"},
                    {"~/.condarc", conda},
                    {"~/.conda/.condarc", conda},
                    in_config_home("conda/.condarc", conda),
                    {"/etc/conda/.condarc", conda}},
       .variables = {"conda_channel"},
       .queries = {{{"conda", "config", "--show", "channel_alias"}, "^channel_alias: URL"}}},
  };
}

std::vector<Toolchain> compiled_tools() {
  const Syntax cargo{{R"(^[^#\n]*(?:registry|index)\s*=\s*"(?:sparse\+)?URL)"}};
  const Syntax go{assigned("GOPROXY", "GOPROXY")};
  const Syntax maven{{R"(<(?:mirror|repository|pluginRepository)>(?s:.*?)<url>\s*URL)"}};
  const Syntax gradle{{R"(^[^/*\n]*(?:\b[uU]rl|\bmaven)\b[^"'\n]*["']URL)"}};
  return {
      // Cargo prints the address of its index only in the debug log of a fetch. The query names an unknown
      // kind of proxy, so that the fetch fails before it connects. The packages are on a host beside the
      // index.
      {.programs = {"cargo", "rustc", "rustup", "cc"},
       .module = "rust",
       .markers = {"Cargo.toml"},
       .homes = {"RUSTUP_HOME"},
       .settings = {{"$WORKSPACE/.cargo/config.toml", cargo},
                    {"~/.cargo/config.toml", cargo, "CARGO_HOME", "/config.toml", true},
                    {"~/.cargo/config", cargo, "CARGO_HOME", "/config", true}},
       .variables = {"cargo_registries_"},
       .queries = {{{"cargo", "install", "dshc-asks-for-no-crate", "--config=http.proxy='none://none'",
                     "--config=net.retry=0"},
                    "https://index\\.([\\w.-]+)/config",
                    "https://index.\\1 https://static.\\1",
                    true,
                    "CARGO_LOG=network=debug"}}},
      {.programs = {"go", "gofmt"},
       .module = "go",
       .markers = {"go.mod", "go.work"},
       .homes = {"GOROOT"},
       .settings = {{"~/.config/go/env", go, "GOENV"},
                    in_config_home("go/env", go),
                    {"~/Library/Application Support/go/env", go}},
       .variables = {"goproxy"},
       .queries = {{{"go", "env", "GOPROXY"}, "(?:^|[,|])URL"},
                   {{"go", "env", "GOSUMDB"}, R"(^([\w-]+\.[\w.-]+))", "https://\\1"}}},
      {.programs = {"mvn", "java", "javac"},
       .module = "java",
       .markers = {"pom.xml"},
       .homes = {"JAVA_HOME"},
       .settings = {{"$WORKSPACE/pom.xml", maven},
                    {"~/.m2/settings.xml", maven},
                    {"/etc/maven/settings.xml", maven}},
       .queries = {{{"mvn", "--offline", "--batch-mode", "none:none:0:none"}, R"(Cannot access \S+ \(URL)"}}},
      {.programs = {"gradle", "java", "javac"},
       .module = "java",
       .markers = {"build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"},
       .homes = {"JAVA_HOME"},
       .settings =
           {{"$WORKSPACE/build.gradle", gradle},
            {"$WORKSPACE/build.gradle.kts", gradle},
            {"$WORKSPACE/settings.gradle", gradle},
            {"$WORKSPACE/settings.gradle.kts", gradle},
            {"$WORKSPACE/gradle/wrapper/gradle-wrapper.properties", {assigned("distributionUrl")}},
            {"~/.gradle/init.gradle", gradle, "GRADLE_USER_HOME", "/init.gradle"},
            {"~/.gradle/init.gradle.kts", gradle, "GRADLE_USER_HOME", "/init.gradle.kts"},
            {"~/.gradle/init.d", gradle, "GRADLE_USER_HOME", "/init.d"},
            {"~/.gradle/gradle.properties", {any_address()}, "GRADLE_USER_HOME", "/gradle.properties"}}},
      {.programs = {"cmake", "ctest", "ninja", "make", "cc", "c++", "ccache"},
       .module = "c",
       .markers = {"CMakeLists.txt", "meson.build", "configure.ac"},
       .settings = {{"$WORKSPACE/CMakeLists.txt", {{R"(^[^#\n]*\b(?:[U]RL|GIT_REPOSITORY)\s+"?URL)"}}}}},
  };
}

std::vector<Toolchain> web_tools() {
  const Syntax bundler{assigned("BUNDLE_MIRROR__ALL", "BUNDLE_MIRROR__ALL"),
                       {R"(^BUNDLE_MIRROR__\S+\s+"?URL)"}};
  const Syntax composer{{R"("type"\s*:\s*"composer"[^{}]*"url"\s*:\s*"URL)"},
                        {R"("url"\s*:\s*"URL"[^{}]*"type"\s*:\s*"composer")"}};
  return {
      {.programs = {"bundle", "ruby", "gem", "rake"},
       .module = "ruby",
       .markers = {"Gemfile"},
       .settings = {{"$WORKSPACE/Gemfile", {assigned("source")}},
                    {"$WORKSPACE/.bundle/config", bundler},
                    {"~/.bundle/config", bundler, "BUNDLE_USER_CONFIG"},
                    {"~/.gemrc", {assigned("-")}}},
       .variables = {"bundle_mirror__"}},
      {.programs = {"composer", "php"},
       .module = "php",
       .markers = {"composer.json"},
       .settings = {{"$WORKSPACE/composer.json", composer},
                    {"~/.composer/config.json", composer, "COMPOSER_HOME", "/config.json"},
                    in_config_home("composer/config.json", composer)},
       .queries = {{{"composer", "config", "--global", "--list", "--no-plugins", "--no-interaction"},
                    R"(^\[repositories\.\S+\.url\] URL)"}}},
  };
}

}  // namespace

std::vector<Toolchain> toolchains() {
  std::vector<Toolchain> all;
  for (const auto group : {javascript_tools, python_tools, compiled_tools, web_tools})
    std::ranges::move(group(), std::back_inserter(all));
  for (Toolchain& each : all) {
    if (each.ecosystem.empty()) each.ecosystem = each.module;
    each.module = "std/tools/" + each.module;
  }
  return all;
}

std::set<std::string> project_folders(const User& user) {
  const std::string workspace = user.path("$WORKSPACE");
  std::set<std::string> folders{""};
  if (const Listing entries = user.files.list(workspace)) {
    for (const auto& [name, kind] : *entries) {
      if (kind == FileKind::kDirectory && !name.starts_with('.') && name != "node_modules" &&
          name != "vendor")
        folders.insert(name + "/");
    }
  }
  return folders;
}

std::string marker_of(const User& user, const Toolchain& toolchain) {
  const std::string workspace = user.path("$WORKSPACE");
  for (const std::string& folder : project_folders(user)) {
    for (const std::string& marker : toolchain.markers) {
      if (user.files.status(child_of(workspace, folder + marker)).exists()) return folder + marker;
    }
  }
  return "";
}

}  // namespace dshc::driver
