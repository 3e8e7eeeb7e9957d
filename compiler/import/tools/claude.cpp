// Translates Claude Code's settings.json, as far as it confines the commands that the agent runs. Claude Code
// merges several layers of settings, but this reader sees only the one file that it is given.
#include "compiler/import/tools/srt.hpp"
#include "compiler/import/tools/tools.hpp"
#include "grammar/support/text.hpp"

namespace dshc::import {
namespace {

/// Translates one rule of `permissions.allow` or `permissions.deny`, such as "Edit(src/**)". Only rules for
/// Read, Edit and WebFetch domains affect the sandbox. A path with one leading slash starts at `root`.
void read_permission(Draft& draft, SrtRules& rules, const Node& rule, bool allows, const std::string& root) {
  const std::string& text = rule.string();
  const std::size_t open = text.find('(');
  const std::string tool = text.substr(0, open);
  const std::string spec =
      open != std::string::npos && text.ends_with(')') ? text.substr(open + 1, text.size() - open - 2) : "";
  if (open != std::string::npos && !text.ends_with(')'))
    rule.refuse("this rule's bracket is not closed", "end it with `)`");
  if (tool == "WebFetch" && spec.starts_with("domain:"))
    return rules.add_host(allows, spec.substr(spec.find(':') + 1), rule.span);
  if (spec.empty() || (tool != "Edit" && tool != "Read")) {
    if (!allows)
      draft.omit(rule.span, "a rule on one of the agent's tools, which does not bind what a command does");
    return;
  }
  if (allows && tool == "Read") return;
  const bool from_root = spec.starts_with('/') && !spec.starts_with("//");
  if (from_root && std::ranges::any_of(std::array{"/Users/", "/home/", "/etc/", "/tmp/", "/var/"},
                                       [&](const char* top) { return spec.starts_with(top); }))
    draft.warn(Code::kIgnoredRule, rule.span, "in a permission, one `/` starts at the settings' own root",
               "start an absolute path with `//`");
  if (!allows && spec.find('/') == std::string::npos)
    draft.omit(rule.span,
               "that the agent's own tools match this name at any depth; for commands, start it with `**/`");
  const auto list = allows           ? SrtRules::kAllowWrite
                    : tool == "Read" ? SrtRules::kDenyRead
                                     : SrtRules::kDenyWrite;
  rules.add_path(list, from_root ? "." + spec : spec, rule.span, from_root ? root : ".");
}

void read_permissions(Draft& draft, SrtRules& rules, const Node& permissions, const std::string& root) {
  for (const Node& rule : permissions["allow"].elements()) read_permission(draft, rules, rule, true, root);
  for (const Node& rule : permissions["deny"].elements()) read_permission(draft, rules, rule, false, root);
  for (const Node& directory : permissions["additionalDirectories"].elements())
    rules.add_path(SrtRules::kAllowWrite, directory.string(), directory.span, ".", false);
  for (const char* key :
       {"ask", "blockReadsOutsideWorkingDirectories", "blockWritesOutsideWorkingDirectories"}) {
    if (const Node* setting = permissions.find(key))
      draft.omit(setting->key_span, sformat("`{}`, which is about the agent's tools", key));
  }
}

/// Reads the newer `allow`, `deny` and `ask` lists of `filesystem` and `network`, in which an entry is either
/// a string or an object.
void read_ranked_lists(Draft& draft, SrtRules& rules, const Node& sandbox) {
  for (const bool allows : {true, false}) {
    for (const Node& entry : sandbox["filesystem"][allows ? "allow" : "deny"].elements()) {
      const std::string access = entry.kind == Node::Kind::kMap && entry.find("access") != nullptr
                                     ? entry["access"].choice({"read", "write"})
                                     : "";
      if (allows) rules.add_path(access == "read" ? SrtRules::kAllowRead : SrtRules::kAllowWrite, entry);
      if (!allows) rules.add_path(access == "write" ? SrtRules::kDenyWrite : SrtRules::kDenyRead, entry);
    }
    for (const Node& entry : sandbox["network"][allows ? "allow" : "deny"].elements()) {
      const bool object = entry.kind == Node::Kind::kMap;
      if (object && entry.members().size() > 1)
        Draft::refuse(entry.span, "a policy has no rules on single requests");
      rules.add_host(allows, (object ? entry.required("domain") : entry).string(), entry.span);
    }
  }
  for (const char* section : {"filesystem", "network"}) {
    if (!sandbox[section]["ask"].elements().empty())
      Draft::refuse(sandbox[section]["ask"].key_span, "a policy cannot ask a person about one path or host");
  }
  if (const Node* covers = sandbox["network"].find("covers")) draft.omit(covers->key_span, "`covers`");
}

/// Warns of each setting, or default, that lets a command run outside the sandbox.
void warn_of_fallbacks(Draft& draft, const Node& sandbox) {
  const auto place = [&](const char* key) {
    return sandbox.find(key) != nullptr ? sandbox[key].span : sandbox.key_span;
  };
  if (!sandbox["failIfUnavailable"].flag(false))
    draft.warn(Code::kUnconfinedFallback, place("failIfUnavailable"),
               "where the sandbox cannot start, commands run without it", "set `failIfUnavailable` to true");
  if (sandbox["allowUnsandboxedCommands"].flag(true))
    draft.warn(Code::kUnconfinedFallback, place("allowUnsandboxedCommands"),
               "the agent may ask to run a command again without the sandbox",
               "set `allowUnsandboxedCommands` to false");
  for (const Node& command : sandbox["excludedCommands"].elements())
    draft.warn(Code::kUnconfinedFallback, command.span, "this command runs without the sandbox",
               "remove it, and allow what it needs");
}

}  // namespace

void read_claude(Draft& draft, bool is_user_settings) {
  const Node top = read_json(draft.original(), true);
  const Node& sandbox = top["sandbox"];
  draft.check_keys(top, "sandbox permissions", false);
  draft.check_keys(top["permissions"], "allow ask deny additionalDirectories defaultMode", false);
  draft.check_keys(sandbox,
                   "enabled enabledPlatforms failIfUnavailable allowUnsandboxedCommands excludedCommands "
                   "autoAllowBashIfSandboxed limits filesystem network credentials ignoreViolations ripgrep "
                   "bwrapPath socatPath allowPty enableWeakerNestedSandbox enableWeakerNetworkIsolation "
                   "allowNestedUserNamespaces allowAppleEvents");
  draft.check_keys(sandbox["filesystem"],
                   "denyRead allowRead allowWrite denyWrite allow deny ask disabled allowGitConfig "
                   "allowManagedReadPathsOnly");
  draft.check_keys(
      sandbox["network"],
      "allowedDomains deniedDomains allow ask deny strictAllowlist allowManagedDomainsOnly covers "
      "allowUnixSockets allowAllUnixSockets allowLocalBinding allowLocalPorts allowMachLookup "
      "httpProxyPort socksProxyPort deniedResolvedAddresses tlsTerminate");
  draft.check_keys(sandbox["credentials"], "preset files envVars allowPlaintextInject awsPairs sigv4");

  if (!sandbox["enabled"].flag(false)) {
    allow_everything(draft, sandbox.find("enabled") != nullptr ? sandbox["enabled"].span : sandbox.key_span,
                     "unless another layer enables the sandbox, commands are unconfined, and no path or "
                     "domain here binds them",
                     "set `sandbox.enabled` to true");
    draft.rule("allow env", {{"any"}});
    for (const Node& rule : top["permissions"]["deny"].elements())
      draft.omit(rule.span, "a rule that binds only the agent's own tools");
    return;
  }
  warn_of_fallbacks(draft, sandbox);
  if (const Node* platforms = sandbox.find("enabledPlatforms"))
    draft.warn(Code::kUnconfinedFallback, platforms->key_span,
               "on other platforms, commands run without the sandbox", "remove it");
  if (const Node* limits = sandbox.find("limits")) draft.omit(limits->key_span, "limits on resources");
  if (!sandbox["network"]["strictAllowlist"].flag(false))
    draft.omit(sandbox["network"].key_span, "asking about hosts that are not listed; the policy denies them");

  const std::string root = is_user_settings ? "~/.claude" : ".";
  SrtRules rules(draft, root);
  rules.add_implicit(SrtRules::kAllowWrite, "$WORKSPACE");
  rules.add_implicit(SrtRules::kDenyWrite, ".claude/settings.json .claude/settings.local.json");
  if (sandbox["credentials"]["preset"].choice({"standard", "none"}) == "standard") {
    rules.add_implicit(SrtRules::kDenyRead, "~/.ssh ~/.aws");
    draft.omit(sandbox["credentials"].key_span,
               "the standard credential preset, beyond `~/.ssh` and `~/.aws`");
  }
  rules.read_filesystem(sandbox["filesystem"]);
  rules.read_network(sandbox["network"]);
  rules.read_credentials(sandbox["credentials"]);
  rules.read_weakenings(sandbox);
  read_ranked_lists(draft, rules, sandbox);
  read_permissions(draft, rules, top["permissions"], root);
  rules.write();
}

}  // namespace dshc::import
