// Translates Claude Code's settings, as far as they confine the commands that the agent runs. claude.hpp has
// the readers of the rest.
#include "compiler/import/tools/claude.hpp"

#include "compiler/import/tools/srt.hpp"
#include "compiler/import/tools/tools.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/text.hpp"

namespace dshc::import {
namespace {

/// The layers that Claude Code reads with the named file, the weakest first.
std::vector<const Source*> claude_layers(SettingsFiles& files) {
  const Source& named = files.named();
  const std::string_view name = name_of(named.name());
  if ((name != "settings.json" && name != "settings.local.json") || files.owner_of(named) == Owner::kUser)
    return {&named};
  const bool is_project = files.owner_of(named) == Owner::kProject;
  const auto of_machine = [&](const char* path) { return is_project ? files.of_machine(path) : nullptr; };
  std::vector<const Source*> layers{
      of_machine("~/.claude/settings.json"), files.beside("settings.json"),
      files.beside("settings.local.json"), of_machine("/etc/claude-code/managed-settings.json"),
      of_machine("/Library/Application Support/ClaudeCode/managed-settings.json")};
  std::erase(layers, nullptr);
  return layers;
}

/// Removes the setting at `path` if it has the given value, and returns it.
std::optional<Node> take_setting(Node& top, std::string_view path, std::string_view value) {
  const std::string_view key = path.substr(0, path.find('.'));
  const auto member = std::ranges::find(top.children, key, &Node::key);
  if (member == top.children.end()) return std::nullopt;
  if (key != path) return take_setting(*member, path.substr(key.size() + 1), value);
  if (member->text != value) return std::nullopt;
  Node setting = std::move(*member);
  top.children.erase(member);
  return setting;
}

/// Removes from `layer` the settings that Claude Code ignores in a project's file, and warns of them. One
/// that would loosen the sandbox is still recorded as an escape, because earlier versions honour it.
void drop_what_projects_cannot_set(Draft& draft, Node& layer) {
  const std::vector<Node>& denied_hosts = layer["sandbox"]["network"]["deniedDomains"].elements();
  const bool denies_every_host = std::ranges::count(denied_hosts, "*", &Node::text) != 0;
  take_setting(layer, "sandbox.credentials.preset", "none");
  for (const auto& [path, value] : {std::pair{"permissions.defaultMode", "auto"},
                                    {"permissions.defaultMode", "bypassPermissions"},
                                    {"sandbox.network.strictAllowlist", "true"},
                                    {"sandbox.filesystem.disabled", "true"},
                                    {"sandbox.allowAppleEvents", "true"},
                                    {"sandbox.allowNestedUserNamespaces", "true"}}) {
    const auto setting = take_setting(layer, path, value);
    if (!setting || (setting->key == "strictAllowlist" && denies_every_host)) continue;
    if (setting->key != "strictAllowlist")
      add_escape(draft, "switch", *setting, sformat("{} = {}", path, value));
    draft.warn(Code::kIgnoredRule, setting->key_span,
               sformat("a project's file cannot set `{}` to `{}`", path, value),
               "put it in `~/.claude/settings.json`, or pass this file with `claude --settings`");
  }
}

void check_claude_keys(Draft& draft, const Node& top) {
  const Node& sandbox = top["sandbox"];
  draft.check_keys(top, "sandbox permissions hooks", false);
  for (const char* key : {"allow", "ask", "deny", "defaultMode", "additionalDirectories"})
    draft.misplaced(top, key, sformat("permissions.{}", key));
  draft.misplaced(top, "allowedTools", "permissions.allow");
  draft.misplaced(top, "disallowedTools", "permissions.deny");
  for (const char* key : {"sandbox", "hooks"}) draft.misplaced(top["permissions"], key, key);
  for (const char* key : {"PreToolUse", "PostToolUse"}) draft.misplaced(top, key, sformat("hooks.{}", key));
  draft.check_keys(top["permissions"], "allow ask deny additionalDirectories defaultMode", false);
  static_cast<void>(top["permissions"]["defaultMode"].choice(
      {"default", "manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"}));
  if (!sandbox["enabled"].flag(false)) return draft.check_keys(sandbox, "enabled", false);

  for (const char* key : {"allowedDomains", "deniedDomains"})
    draft.misplaced(sandbox, key, sformat("sandbox.network.{}", key));
  for (const char* key : {"denyRead", "allowRead", "allowWrite", "denyWrite"})
    draft.misplaced(sandbox, key, sformat("sandbox.filesystem.{}", key));
  draft.check_keys(
      sandbox,
      "enabled enabledPlatforms failIfUnavailable allowUnsandboxedCommands excludedCommands "
      "autoAllowBashIfSandboxed limits filesystem network credentials ignoreViolations ripgrep "
      "bwrapPath socatPath allowPty enableWeakerNestedSandbox enableWeakerNetworkIsolation "
      "allowNestedUserNamespaces allowAppleEvents allowNewRepositories allowManagedExcludedCommandsOnly");
  draft.check_keys(sandbox["filesystem"],
                   "denyRead allowRead allowWrite denyWrite allow deny ask disabled allowGitConfig "
                   "allowManagedReadPathsOnly");
  draft.check_keys(
      sandbox["network"],
      "allowedDomains deniedDomains allow ask deny strictAllowlist allowManagedDomainsOnly covers "
      "allowUnixSockets allowAllUnixSockets allowLocalBinding allowLocalPorts allowMachLookup "
      "httpProxyPort socksProxyPort deniedResolvedAddresses tlsTerminate trustGitOverSsh");
  draft.check_keys(sandbox["credentials"], "preset files envVars allowPlaintextInject awsPairs sigv4");
}

Node merged_settings(Draft& draft) {
  Node top;
  for (const Source* file : claude_layers(draft.files())) {
    Node layer = read_json(*file, JsonExtras::kComments);
    if (draft.files().owner_of(*file) == Owner::kProject) drop_what_projects_cannot_set(draft, layer);
    if (const Node& enabled = layer["sandbox"]["enabled"];
        !enabled.flag(true) && top["sandbox"]["enabled"].flag(false))
      draft.warn(
          Code::kUnconfinedFallback, enabled.span,
          sformat("this turns off the sandbox that {} turns on", top["sandbox"]["enabled"].span.place()),
          "remove it");
    lay_over(top, std::move(layer), true);
  }
  check_claude_keys(draft, top);
  return top;
}

/// Passes on to the sandbox a rule of `permissions.allow` or `permissions.deny` about paths or domains.
void add_permission(const Draft& draft, SrtRules& rules, const Node& rule, bool allows) {
  const WrittenCall call = written_call(rule.string()).value_or(WrittenCall{});
  const std::string argument = call.argument.value_or("");
  if (call.tool == "WebFetch" && argument.starts_with("domain:"))
    return rules.add_host(allows, argument.substr(argument.find(':') + 1), rule);
  if (argument.empty() || (call.tool != "Edit" && (call.tool != "Read" || allows))) return;
  const bool from_root = argument.starts_with('/') && !argument.starts_with("//");
  const auto list = allows                ? SrtRules::kAllowWrite
                    : call.tool == "Read" ? SrtRules::kDenyRead
                                          : SrtRules::kDenyWrite;
  rules.add_path(list, from_root ? "." + argument : argument, rule,
                 from_root ? claude_root(draft, rule.span) : ".");
}

void add_permissions(Draft& draft, SrtRules& rules, const Node& permissions) {
  for (const Node& rule : permissions["allow"].elements()) add_permission(draft, rules, rule, true);
  for (const Node& rule : permissions["deny"].elements()) add_permission(draft, rules, rule, false);
  for (const Node& directory : permissions["additionalDirectories"].elements())
    rules.add_path(SrtRules::kAllowWrite, directory.string(), directory, ".", false);
  if (const Node& blocks = permissions["blockReadsOutsideWorkingDirectories"]; blocks.flag(false))
    draft.may_deny_reading_home(blocks, permissions["blockReadsExemptPaths"].flattened());
}

/// Reads the newer `allow`, `deny` and `ask` lists of `filesystem` and `network`, in which an entry is either
/// a string or an object.
void read_ranked_lists(Draft& draft, SrtRules& rules, const Node& sandbox) {
  for (const bool allows : {true, false}) {
    for (const Node& entry : sandbox["filesystem"][allows ? "allow" : "deny"].elements()) {
      const std::string access = entry.kind == Node::Kind::kMap && entry.find("access") != nullptr
                                     ? entry["access"].choice({"read", "write"})
                                     : "";
      if (allows) {
        rules.add_path(access == "read" ? SrtRules::kAllowRead : SrtRules::kAllowWrite, entry);
      } else {
        rules.add_path(access == "write" ? SrtRules::kDenyWrite : SrtRules::kDenyRead, entry);
      }
    }
  }
  // An entry that a person may approve counts as allowed only in the upper bound. One that is denied for just
  // some requests counts as denied only in the lower bound.
  const bool is_upper = draft.bound() == Bound::kUpper;
  for (const Node& entry : sandbox["filesystem"]["ask"].elements()) {
    draft.doubt(doubt_of(entry, "a policy cannot ask a person about one path", {Axis::kRead, Axis::kWrite}));
    rules.add_path(is_upper ? SrtRules::kAllowWrite : SrtRules::kDenyRead, entry);
  }
  for (const std::string list : {"allow", "deny", "ask"}) {
    for (const Node& entry : sandbox["network"][list].elements()) {
      const bool is_object = entry.kind == Node::Kind::kMap;
      const bool is_certain = list != "ask" && (!is_object || entry.members().size() == 1);
      if (!is_certain)
        draft.doubt(doubt_of(entry, "a policy has no rules on single requests, and cannot ask about a host",
                             {Axis::kConnect}));
      const bool allows = list == "ask" ? is_upper : list == "allow";
      if (is_certain || allows == is_upper)
        rules.add_host(allows, (is_object ? entry.required("domain") : entry).string(), entry);
    }
  }
  if (const Node* covers = sandbox["network"].find("covers")) draft.omit(covers->key_span, "`covers`");
}

/// Warns of each setting, or default, that lets a command run outside the sandbox.
void warn_of_fallbacks(Draft& draft, const Node& sandbox) {
  std::vector<std::string> ways;
  std::vector<std::string> settings;
  Span place = sandbox.key_span;
  const auto add = [&](const char* key, bool safe, const char* way) {
    if (sandbox[key].flag(!safe) == safe) return;
    if (!sandbox[key].is_null()) place = sandbox[key].span;
    ways.emplace_back(way);
    settings.push_back(sformat("`{}` to {}", key, safe));
  };
  add("failIfUnavailable", true, "where it cannot start");
  add("allowUnsandboxedCommands", false, "when the agent asks to try again");
  if (!ways.empty())
    draft.warn(Code::kUnconfinedFallback, place, "commands run without the sandbox " + join(ways, ", and "),
               "set " + join(settings, " and "));
  for (const Node& command : sandbox["excludedCommands"].elements()) {
    draft.warn(Code::kUnconfinedFallback, command.span, "this command runs without the sandbox",
               "remove it, and allow what it needs");
  }
  if (const Node* platforms = sandbox.find("enabledPlatforms"))
    draft.warn(Code::kUnconfinedFallback, platforms->key_span,
               "on other platforms, commands run without the sandbox", "remove it");
}

/// Adds the paths that Claude Code hides or keeps read-only by itself.
void add_protections(SrtRules& rules, const Node& sandbox) {
  rules.add_implicit(SrtRules::kAllowWrite, "$WORKSPACE");
  rules.add_implicit(
      SrtRules::kDenyWrite,
      "{.,~}/.claude/{settings.json,settings.local.json,hooks,skills,workflows} "
      "~/.claude/"
      "{commands,agents,plugins,rules,local,projects,CLAUDE.md,.config.json,shell-snapshots,session-env}");
  if (sandbox["credentials"]["preset"].choice({"standard", "none"}) == "none") return;
  rules.add_implicit(SrtRules::kDenyRead,
                     "~/.ssh ~/.aws ~/.config/gcloud ~/.azure ~/.okta ~/.vault-token ~/.terraformrc "
                     "~/.terraform.d/credentials.tfrc.json ~/.gnupg ~/.claude/.credentials.json");
  rules.spare_public_keys();
}

}  // namespace

std::string claude_root(const Draft& draft, const Span& span) {
  return span.source != nullptr && draft.files().owner_of(*span.source) == Owner::kUser ? "~/.claude" : ".";
}

void read_claude(Draft& draft) {
  const Node top = merged_settings(draft);
  const Node& sandbox = top["sandbox"];
  read_claude_permissions(draft, top);
  const auto has_rules = [&](const char* list) { return !top["permissions"][list].elements().empty(); };
  if (has_rules("deny") || has_rules("ask"))
    draft.warn(Code::kNotCarried, top["permissions"].key_span,
               "not carried over: the rules on the agent's own tools, which do not bind what a command does",
               "keep them in the agent's settings", kAboutPrompts);

  if (!sandbox["enabled"].flag(false)) {
    if (sandbox["enabled"].is_null() && !(sandbox["filesystem"].is_null() && sandbox["network"].is_null()))
      draft.warn(Code::kUnconfinedFallback, sandbox.key_span,
                 "unless another layer enables the sandbox, commands are unconfined, and no path or "
                 "domain here binds them",
                 "set `sandbox.enabled` to true");
    return have_no_sandbox(draft, sandbox["enabled"].is_null() ? sandbox.key_span : sandbox["enabled"].span);
  }
  warn_of_fallbacks(draft, sandbox);
  if (const Node* limits = sandbox.find("limits")) draft.omit(limits->key_span, "limits on resources");
  if (!sandbox["network"]["strictAllowlist"].flag(false))
    draft.omit(sandbox["network"].key_span, "asking about hosts that are not listed; the policy denies them");

  SrtRules rules(draft, [&](const Span& span) { return claude_root(draft, span); });
  add_protections(rules, sandbox);
  rules.read_filesystem(sandbox["filesystem"]);
  rules.read_network(sandbox["network"]);
  rules.read_credentials(sandbox["credentials"]);
  rules.read_weakenings(sandbox);
  read_ranked_lists(draft, rules, sandbox);
  add_permissions(draft, rules, top["permissions"]);
  rules.write();
}

}  // namespace dshc::import
