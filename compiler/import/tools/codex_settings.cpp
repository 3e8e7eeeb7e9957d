// Implements codex.hpp. The behaviour was checked against Codex 0.177.3.
#include "compiler/import/tools/calls.hpp"
#include "compiler/import/tools/codex.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/lists.hpp"
#include "grammar/support/text.hpp"

namespace dshc::import {
namespace {

/// The layers that Codex reads with the named file, the weakest first.
std::vector<const Source*> codex_layers(SettingsFiles& files) {
  const Source& named = files.named();
  std::vector<const Source*> layers;
  const auto add = [&](const Source* layer) {
    if (layer != nullptr) add_once(layers, layer);
  };
  if (files.owner_of(named) != Owner::kUnknown) {
    add(files.of_machine("/etc/codex/config.toml"));
    add(files.of_machine("~/.codex/config.toml"));
  }
  if (name_of(named.name()).ends_with(".config.toml")) add(files.beside("config.toml"));
  add(&named);
  return layers;
}

/// In TOML, a key that follows a table's heading belongs to that table.
void warn_of_keys_in_tables(Draft& draft, const Node& table) {
  for (const Node& inner : table.children) {
    if (inner.kind != Node::Kind::kMap || inner.key == "profiles" || inner.key == "agents") continue;
    for (const char* key : {"sandbox_mode", "default_permissions", "approval_policy"}) {
      if (inner[key].kind == Node::Kind::kString) draft.misplaced(inner, key, key);
    }
    warn_of_keys_in_tables(draft, inner);
  }
}

void check_codex_keys(Draft& draft, const Node& top) {
  draft.check_keys(top,
                   "sandbox_mode sandbox_workspace_write default_permissions permissions "
                   "shell_environment_policy approval_policy",
                   false);
  draft.check_keys(top["features"], "network_proxy", false);
  for (const char* key : {"network_access", "writable_roots", "exclude_tmpdir_env_var", "exclude_slash_tmp"})
    draft.misplaced(top, key, sformat("sandbox_workspace_write.{}", key));
  draft.misplaced(top, "network_proxy", "features.network_proxy");
  warn_of_keys_in_tables(draft, top);

  const auto refuse = [&](const Span& span, const std::string& what, const std::string& help) {
    draft.warn(Code::kRejectedSetting, span, "Codex does not start with " + what, help);
  };
  if (const Node* profile = top.find("profile"))
    refuse(profile->key_span, "`profile` in its settings",
           sformat("put the profile in `{0}.config.toml`, and pass `--profile {0}`",
                   abbreviated(profile->string())));
  const Node& approval = top["approval_policy"];
  if (approval.kind != Node::Kind::kMap &&
      approval.choice({"on-request", "never", "on-failure", "untrusted"}) == "untrusted")
    refuse(approval.span, "this approval policy", R"(write "on-request", or remove it)");
}

/// The setting by which one layer chooses the sandbox, or a null node.
const Node& choice_in(Draft& draft, const Node& layer) {
  const Node& profile = layer["default_permissions"];
  const Node& legacy =
      layer.find("profile") != nullptr ? layer["profiles"][layer["profile"].string()] : layer["profile"];
  const Node& mode = legacy["sandbox_mode"].is_null() ? layer["sandbox_mode"] : legacy["sandbox_mode"];
  if (!mode.is_null() && !profile.is_null())
    draft.warn(Code::kIgnoredRule, mode.key_span, "`default_permissions` overrides `sandbox_mode`",
               "remove one of the two");
  return profile.is_null() ? mode : profile;
}

void add_codex_escapes(Draft& draft, const Node& top) {
  add_servers(draft, top["mcp_servers"]);
  // With `never`, no command can ask to leave the sandbox.
  add_switch(draft, top, "approval_policy", "never", Ruling::kDeny);
  add_other_settings(
      draft, top,
      R"(sandbox_mode|default_permissions|features\.network_proxy|mcp_servers|hooks\.state)"
      R"(|sandbox_workspace_write\.(writable_roots|network_access|exclude_(tmpdir_env_var|slash_tmp)))"
      R"(|shell_environment_policy\.(inherit|ignore_default_excludes|exclude|set|include_only|filters))"
      R"(|permissions\.[^.]+\.(description|extends|workspace_roots|filesystem|network\.(enabled|domains)"
      R"(|mode|unix_sockets|allow_local_binding|dangerously_allow_all_unix_sockets)))" +
          std::string(top["approval_policy"].kind == Node::Kind::kMap ? "" : "|approval_policy"));
}

}  // namespace

CodexSettings read_codex_settings(Draft& draft) {
  CodexSettings settings;
  for (const Source* file : codex_layers(draft.files())) {
    Node layer = read_toml(*file);
    check_codex_keys(draft, layer);
    if (const Node& choice = choice_in(draft, layer); !choice.is_null()) settings.choice = choice;
    lay_over(settings.top, std::move(layer), false);
  }
  const Node& profiles = settings.top["permissions"];
  if (settings.choice.is_null() && !profiles.members().empty())
    draft.warn(Code::kRejectedSetting, profiles.key_span,
               "Codex does not start with profiles, of which none is chosen",
               "name one in `default_permissions`");
  if (settings.choice.key == "sandbox_mode" && !profiles.members().empty() &&
      settings.top["default_permissions"].is_null())
    draft.warn(Code::kIgnoredRule, profiles.key_span, "no profile is chosen",
               "name one in `default_permissions`");
  add_codex_escapes(draft, settings.top);
  return settings;
}

}  // namespace dshc::import
