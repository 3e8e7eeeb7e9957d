// The `codex` target, which writes a permission profile for Codex's config.toml.
#include "compiler/semantics/environment.hpp"
#include "compiler/sets/path.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/lists.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "targets/common/network.hpp"
#include "targets/tools/tools.hpp"

namespace dshc::tools {
namespace {

/// Writes `"key" = "value"`. JSON quoting is used, because a JSON string is also a valid TOML string.
std::string toml_line(const std::string& key, const std::string& value) {
  return sformat("{} = {}\n", json_string(key), json_string(value));
}

/// The directories that Codex's special path `:minimal` makes readable. On Linux, Codex resolves a symbolic
/// link in an allowed path without recreating the link in the sandbox, so the dynamic loader cannot be found
/// where /lib64 is a link. Only `:minimal` keeps such links.
constexpr std::array<std::string_view, 8> kMinimal{"/bin", "/sbin",  "/usr",       "/etc",
                                                   "/lib", "/lib64", "/nix/store", "/run/current-system/sw"};

/// Whether programs need `:minimal` to find the dynamic loader. They do not if all of `/` is readable.
bool needs_minimal(const EffectivePolicy& effective) {
  const Set& readable = effective.allowed(Axis::kRead);
  return effective.os() == Os::kLinux && readable.contains("/lib64") && !readable.contains("/");
}

/// Whether the policy lets each of the directories that `:minimal` opens be read.
bool allows_minimal(const EffectivePolicy& effective) {
  return std::ranges::all_of(
      kMinimal, [&](std::string_view path) { return effective.allowed(Axis::kRead).contains(path); });
}

std::string codex_filesystem(const EffectivePolicy& effective) {
  std::vector<Boundary> all = boundaries(effective);
  // Codex keeps `.git` read-only unless the profile names it, so name it if the policy lets it be written.
  const Pattern git(effective.bound().directory("WORKSPACE").value() + "/.git", {}, Reach::kBeneath,
                    effective.bound().folding());
  if (effective.allowed(Axis::kWrite).contains(git.base()) &&
      std::ranges::count(all, git, &Boundary::pattern) == 0)
    all.push_back({git, Access::kWrite, Access::kRead, Access::kRead});
  std::string top = "\n[permissions.dshc.filesystem]\n";
  if (needs_minimal(effective) && allows_minimal(effective)) {
    top += toml_line(":minimal", "read");
    std::erase_if(all, [](const Boundary& each) {
      return each.access == Access::kRead && each.pattern.is_literal() &&
             std::ranges::count(kMinimal, each.pattern.base()) != 0;
    });
  }
  std::string workspace = "\n[permissions.dshc.filesystem.\":workspace_roots\"]\n";
  for (const Boundary& boundary : all) {
    const ToolPath path = tool_path(effective, boundary.pattern);
    const bool denies = boundary.access == Access::kNone;
    const bool inexpressible =
        path.is_glob ? !denies || boundary.pattern.base().empty() : path.looks_like_glob;
    if (grants_dev_or_proc(boundary, path) || inexpressible ||
        (path.root == "TMPDIR" && !path.rest.empty()) || (denies && boundary.most_around == Access::kNone))
      continue;
    const std::string access = denies ? "deny" : boundary.access == Access::kRead ? "read" : "write";
    const std::string key = path.root == "WORKSPACE" ? (path.rest.empty() ? "." : path.rest.substr(1))
                            : path.root == "TMPDIR"  ? ":tmpdir"
                            : path.root == "HOME"    ? "~" + path.rest
                            : path.rest.empty()      ? ":root"
                                                     : path.rest;
    std::string& table = path.root == "WORKSPACE" ? workspace : top;
    table += toml_line(key, access);
    // On Linux, a Codex glob matches only files. Add `/**` to cover the contents of matching directories.
    if (path.is_glob) table += toml_line(key + "/**", access);
  }
  return top + (workspace.ends_with("]\n") ? "" : workspace);
}

std::string codex_network(const EffectivePolicy& effective) {
  if (is_network_open(effective) &&
      is_subset(effective.everything(Axis::kSocket) - effective.secrets(Domain::kPath).all(),
                effective.allowed(Axis::kSocket)))
    return "\n[permissions.dshc.network]\nenabled = true\n";
  std::map<std::string, bool> domains;
  for (const HostRule& rule : host_rules(effective)) {
    const std::string host = rule.plain_host();
    if (rule.protocol == Protocol::kTcp && host.find('/') == std::string::npos)
      domains.try_emplace(host, true).first->second &= rule.allows;
  }
  if (std::ranges::none_of(domains, [](const auto& domain) { return domain.second; }))
    return "\n[permissions.dshc.network]\nenabled = false\n";
  std::string text =
      "\n[features]\nnetwork_proxy = true\n\n[permissions.dshc.network]\nenabled = "
      "true\n\n[permissions.dshc.network.domains]\n";
  for (const auto& [host, allows] : domains) text += toml_line(host, allows ? "allow" : "deny");
  return text;
}

std::string codex_environment(const EffectivePolicy& effective) {
  std::map<bool, std::vector<std::string>> names;
  effective.allowed(Axis::kEnv).for_each_pattern([&](const Pattern& pattern, bool adds) {
    std::string name = upper_case(pattern.is_literal() ? std::string(name_of(pattern.base()))
                                                       : pattern.tail().front().spelling());
    // Codex's patterns have no bracket expressions. To err towards withholding variables, drop an allow that
    // has one, and replace the bracket with `?` in a deny.
    if (adds && name.find('[') != std::string::npos) return;
    for (std::size_t at = 0; (at = name.find('[')) != std::string::npos;)
      name.replace(at, name.find(']', at + 2) - at + 1, "?");
    const bool matters = adds ? overlap(Set(pattern), effective.allowed(Axis::kEnv))
                              : overlap(Set(pattern), effective.allows(Axis::kEnv).all());
    if (matters) add_once(names[adds], name);
  });
  const bool inherits = !names[true].empty();
  std::string values;
  // Codex applies `exclude`, then `set`, then `include_only`. A variable that is set must therefore also be
  // listed in `include_only`.
  for (const auto& [name, value] : filtered_environment(effective, {})) {
    values += toml_line(name, value);
    names[true].push_back(name);
  }
  const std::string lists =
      sformat("include_only = {}\nexclude = {}\n", Json(names[true]).line(), Json(names[false]).line());
  return sformat("\n[shell_environment_policy]\ninherit = \"{}\"\n{}{}", inherits ? "all" : "none",
                 inherits ? lists : "", values.empty() ? "" : "\n[shell_environment_policy.set]\n" + values);
}

}  // namespace

std::string lower_codex(const Request& request, Gaps& gaps) {
  const EffectivePolicy& effective = request.effective;
  const std::string body = "default_permissions = \"dshc\"\n" + codex_filesystem(effective) +
                           codex_network(effective) + codex_environment(effective);
  if (needs_minimal(effective) && !allows_minimal(effective)) {
    gaps.add(Code::kMissingLoader, nullptr, Axis::kRead, Set::exactly("/lib64"),
             "where `/lib64` is a link, codex starts no dynamically linked program unless `std/system` is "
             "used and all of `/etc` may be read");
  }
  add_gaps(effective, import::Tool::kCodex, body, gaps);
  return "# Made by dshc. Change the policy, not this file. A `sandbox_mode` in any layer would override "
         "it.\n" +
         gaps.as_comments('#') + body;
}

}  // namespace dshc::tools
