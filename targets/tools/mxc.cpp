// The `mxc` target, which writes a request for Microsoft's mxc in version 1.0.0 of its format. The format
// takes absolute paths and address blocks, but neither globs nor host names.
#include "compiler/semantics/environment.hpp"
#include "grammar/support/text.hpp"
#include "targets/common/network.hpp"
#include "targets/tools/tools.hpp"

namespace dshc::tools {
namespace {

Json mxc_filesystem(const EffectivePolicy& effective) {
  std::map<Access, std::vector<std::string>> paths;
  for (const Boundary& boundary : boundaries(effective)) {
    const ToolPath path = tool_path(effective, boundary.pattern);
    if (path.is_glob || grants_dev_or_proc(boundary, path) ||
        (boundary.access == Access::kNone && boundary.most_around == Access::kNone))
      continue;
    if (!path.root.empty())
      throw Failure(sformat("`${}` has no value, and mxc takes only whole paths", path.root),
                    sformat("pass `-D {}=...`", path.root));
    std::string text = effective.spell(Axis::kRead, boundary.pattern.base_path());
    if (effective.os() == Os::kWindows) std::ranges::replace(text, '/', '\\');
    paths[boundary.access].push_back(text);
  }
  return Json::object({{"readwritePaths", paths[Access::kWrite]},
                       {"readonlyPaths", paths[Access::kRead]},
                       {"deniedPaths", paths[Access::kNone]}});
}

Json mxc_network(const EffectivePolicy& effective) {
  const bool open = allows_all_traffic(effective, Axis::kConnect);
  std::map<bool, std::vector<Json>> rules;
  for (const HostRule& rule : open ? std::vector<HostRule>{} : host_rules(effective)) {
    if (rule.host.find('/') == std::string::npos) continue;
    const Json ports = Json::object({{"protocol", rule.protocol == Protocol::kTcp ? "tcp" : "udp"},
                                     {"port", std::size_t{rule.ports.first}},
                                     {"endPort", std::size_t{rule.ports.last}}});
    rules[rule.allows].push_back(Json::object(
        {{"to", std::vector{Json::object({{"cidr", rule.host}})}}, {"ports", std::vector{ports}}}));
  }
  Json egress = Json::object({{"default", open ? "allow" : "deny"}});
  if (!rules[true].empty()) egress.set("allow", rules[true]).set("deny", rules[false]);
  return Json::object(
      {{"egress", egress},
       {"ingress", Json::object({{"default", allows_all_traffic(effective, Axis::kListen) ? "allow" : "deny"},
                                 {"hostLoopback", "deny"}})}});
}

}  // namespace

std::string lower_mxc(const Request& request, Gaps& gaps) {
  const EffectivePolicy& effective = request.effective;
  std::vector<std::string> variables;
  for (const auto& [name, value] : filtered_environment(effective, {}))
    variables.push_back(sformat("{}={}", name, value));
  // mxc requires a command in the request. The placeholder `exit 125` fails until the caller replaces it.
  std::string text =
      Json::object({{"version", "1.0.0"},
                    {"process", Json::object({{"commandLine", "exit 125"}, {"env", variables}})},
                    {"filesystem", mxc_filesystem(effective)},
                    {"network", mxc_network(effective)}})
          .indented();
  add_gaps(effective, import::Tool::kMxc, text, gaps);
  if (effective.os() != Os::kMacos) {
    add_baseline_gap(effective, import::Tool::kMxc, gaps);
    add_lost_writes_gap(effective, gaps);
    gaps.add(Code::kSocketFile, nullptr, Axis::kSocket,
             effective.allowed(Axis::kRead) - effective.allowed(Axis::kSocket),
             "socket files in readable trees stay reachable");
  }
  // mxc filters only by address. If the request allows any addresses, a denied host name can be reached
  // whenever it resolves to one of them.
  for (const Restriction& restriction : restrictions(effective, Axis::kConnect)) {
    if (text.find("\"cidr\"") != std::string::npos)
      gaps.add(Code::kNetworkFilter, restriction.term, Axis::kConnect, restriction.subjects & every_name(),
               "mxc cannot deny a name: accepting this opens it at the allowed addresses");
  }
  return text;
}

}  // namespace dshc::tools
