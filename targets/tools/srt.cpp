// The `srt` and `claude` targets, which write settings for sandbox-runtime and for Claude Code. The two
// formats share their lists of paths, hosts and variables.
#include "compiler/items/glob.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"
#include "targets/tools/tools.hpp"

namespace dshc::tools {
namespace {

/// The settings have no port ranges, so ports are listed one by one, up to this many. For a longer range, an
/// allow is dropped and a deny is widened to every port.
constexpr unsigned kMostListedPorts = 32;

/// Writes the `filesystem` settings. `writes_workspace` says that the tool makes the workspace writable by
/// default, so that it must be denied explicitly if the policy does not allow writing there.
Json srt_filesystem(const EffectivePolicy& effective, bool writes_workspace) {
  std::map<std::string, std::vector<Json>> lists;
  const auto add = [&](const char* list, const ToolPath& path) {
    const std::string text = path.root.empty() ? (path.rest.empty() ? "/" : path.rest)
                                               : (path.root == "HOME" ? "~" : ".") + path.rest;
    lists[list].push_back(!path.is_glob && path.looks_like_glob
                              ? Json::object({{"path", text}, {"literal", true}})
                              : Json(text));
  };
  const std::string& workspace = effective.bound().directory("WORKSPACE").value();
  if (writes_workspace && !effective.allowed(Axis::kWrite).contains(workspace))
    add("denyWrite", {"WORKSPACE", "", false, false});
  for (const Boundary& boundary : boundaries(effective)) {
    const ToolPath path = tool_path(effective, boundary.pattern);
    const bool at_root = boundary.pattern.base().empty() && !path.is_glob;
    const bool on_linux = effective.os() == Os::kLinux;
    // srt provides its own TMPDIR, and on Linux its own /dev and /proc. Leave out TMPDIR, and any grant in
    // the other two.
    const bool provided_by_tool = path.root == "TMPDIR" || (on_linux && grants_dev_or_proc(boundary, path));
    if (provided_by_tool || (on_linux && path.is_glob && boundary.pattern.base().empty())) continue;
    if (boundary.access == Access::kNone && (at_root || boundary.most_around != Access::kNone))
      add("denyRead", path);
    if (boundary.access != Access::kNone && boundary.least_around == Access::kNone && !at_root)
      add("allowRead", path);
    if (path.is_glob && on_linux) continue;
    if (boundary.access == Access::kWrite && boundary.least_around != Access::kWrite) add("allowWrite", path);
    if (boundary.access != Access::kWrite && boundary.most_around == Access::kWrite) add("denyWrite", path);
  }
  return Json::object(
      {{"denyRead", lists["denyRead"]},
       {"allowRead", lists["allowRead"]},
       {"allowWrite", lists["allowWrite"]},
       {"denyWrite", lists["denyWrite"]},
       {"allowGitConfig", effective.allowed(Axis::kWrite).contains(workspace + "/.git/config")}});
}

/// Writes the `network` settings. `asks` says that the tool may ask the user about a host that is not listed.
Json srt_network(const EffectivePolicy& effective, bool asks) {
  std::map<bool, std::vector<std::string>> domains;
  std::vector<std::string> blocks;
  for (const HostRule& rule : host_rules(effective)) {
    std::string host = rule.plain_host();
    if (rule.protocol != Protocol::kTcp || (rule.allows && host == "*")) continue;
    if (host.find('/') != std::string::npos) {
      if (!rule.allows && !host.ends_with("/0")) blocks.push_back(host);
      continue;
    }
    host = bracketed(host);
    const bool many = rule.ports.last - rule.ports.first >= kMostListedPorts;
    if (rule.ports == PortRange{} || (many && !rule.allows)) domains[rule.allows].push_back(host);
    for (unsigned port = rule.ports.first; !many && port <= rule.ports.last; ++port)
      domains[rule.allows].push_back(sformat("{}:{}", host, port));
  }
  if (asks && domains[true].empty()) domains[false] = {"*"};
  Json network = Json::object(
      {{"allowedDomains", domains[true]}, {"deniedDomains", domains[false]}, {"strictAllowlist", true}});
  if (!blocks.empty()) network.set("deniedResolvedAddresses", blocks);
  if (is_subset(effective.everything(Axis::kSocket), effective.allowed(Axis::kSocket)))
    network.set("allowAllUnixSockets", true);
  if (effective.os() != Os::kMacos) return network;
  for (const Axis axis : {Axis::kSocket, Axis::kService}) {
    std::vector<std::string> names;
    for (const Term& term : effective.allows(axis)) {
      const Pattern& pattern = term.head.pattern();
      if (pattern.is_literal() && effective.bound().split(pattern.base()).parameter.empty() &&
          is_subset(term.head, effective.allowed(axis)))
        names.push_back(effective.spell(axis, pattern.base_path()));
    }
    if (!names.empty()) network.set(axis == Axis::kSocket ? "allowUnixSockets" : "allowMachLookup", names);
  }
  return network;
}

/// Writes the `credentials` settings. srt can withhold a variable only by its exact name, so denies with
/// wildcards are left out.
Json srt_credentials(const EffectivePolicy& effective) {
  std::set<std::string> names;
  effective.allowed(Axis::kEnv).for_each_pattern([&](const Pattern& pattern, bool adds) {
    if (!adds && pattern.is_literal() && !effective.allowed(Axis::kEnv).contains(pattern.base()))
      names.insert(effective.spell(Axis::kEnv, pattern.base()));
  });
  std::vector<Json> variables;
  variables.reserve(names.size());
  for (const std::string& name : names) variables.push_back(Json::object({{"name", name}, {"mode", "deny"}}));
  return Json::object({{"envVars", variables}});
}

void add_srt_gaps(const EffectivePolicy& effective, import::Tool tool, const std::string& artifact,
                  Gaps& gaps) {
  add_gaps(effective, tool, artifact, gaps);
  add_lost_writes_gap(effective, gaps);
  const auto in_scope = [&](const Setenv& setenv) { return effective.in_scope(setenv.scope); };
  if (std::ranges::any_of(effective.policy().setenvs, in_scope)) add_environment_gap(effective, gaps);
}

}  // namespace

std::string lower_srt(const Request& request, Gaps& gaps) {
  const EffectivePolicy& effective = request.effective;
  std::string text = Json::object({{"filesystem", srt_filesystem(effective, false)},
                                   {"network", srt_network(effective, false)},
                                   {"credentials", srt_credentials(effective)}})
                         .indented();
  add_srt_gaps(effective, import::Tool::kSrt, text, gaps);
  return text;
}

std::string lower_claude(const Request& request, Gaps& gaps) {
  const EffectivePolicy& effective = request.effective;
  const Json sandbox = Json::object({{"enabled", true},
                                     {"failIfUnavailable", true},
                                     {"allowUnsandboxedCommands", false},
                                     {"filesystem", srt_filesystem(effective, true)},
                                     {"network", srt_network(effective, true)},
                                     {"credentials", srt_credentials(effective).set("preset", "none")}});
  std::string text = Json::object({{"sandbox", sandbox}}).indented();
  // Claude Code merges several settings files, and only a deny holds against the others. A policy without
  // hosts denies `*`; one with hosts cannot, since the deny would beat its own allows.
  if (!is_empty(effective.allowed(Axis::kConnect))) {
    gaps.add(Code::kImplicitGrant, nullptr, Axis::kConnect,
             effective.everything(Axis::kConnect) - effective.allowed(Axis::kConnect),
             "as a project's file, this cannot set `strictAllowlist`, so Claude Code asks about other hosts; "
             "pass it with `claude --settings` to have them denied");
  }
  add_srt_gaps(effective, import::Tool::kClaude, text, gaps);
  gaps.add(Code::kImplicitGrant, nullptr, Axis::kRead, effective.everything(Axis::kRead),
           "these settings confine commands, not the agent's own file tools, and other layers add to them");
  return text;
}

}  // namespace dshc::tools
