// Writes a Landlock ruleset in the formats of two other loaders, landlockconfig and landlock-run.
#include "grammar/documents/json.hpp"
#include "grammar/support/text.hpp"
#include "targets/landlock/landlock.hpp"

namespace dshc::landlock {

std::string write_landlockconfig(const Ruleset& ruleset) {
  // Group paths and ports by their rights. landlockconfig reads `$` as the start of a variable, so it is
  // doubled. The format also forbids empty lists, so those are left out below.
  std::map<Mask, std::vector<std::string>> parents;
  for (const PathRule& rule : ruleset.paths)
    parents[rule.access].push_back(ruleset.portable ? rule.path : replaced(rule.path, "$", "$$"));
  std::map<Mask, std::vector<Json>> ports;
  for (const auto& [port, access] : ruleset.ports) ports[access].emplace_back(std::size_t{port});

  Json handled = Json::object({{"handledAccessFs", names_of(kFileRights, ruleset.handled_files)}});
  if (ruleset.handled_net != 0) handled.set("handledAccessNet", names_of(kNetRights, ruleset.handled_net));
  if (ruleset.scoped != 0) handled.set("scoped", names_of(kScopes, ruleset.scoped));
  Json document = Json::object({{"abi", std::size_t{ruleset.abi}}, {"ruleset", std::vector{handled}}});
  const auto add = [&](const char* list, const char* key, const auto& groups, std::span<const Right> table) {
    std::vector<Json> rules;
    rules.reserve(groups.size());
    for (const auto& [access, members] : groups)
      rules.push_back(Json::object({{"allowedAccess", names_of(table, access)}, {key, members}}));
    if (!rules.empty()) document.set(list, rules);
  };
  add("pathBeneath", "parent", parents, kFileRights);
  add("netPort", "port", ports, kNetRights);
  return document.document();
}

std::string write_landlock_run(const Ruleset& ruleset) {
  std::vector<std::vector<std::string>> options;
  for (const PathRule& rule : ruleset.paths) {
    // landlock-run has no option for a directory that may be listed but not read, so such a rule is left out.
    if ((rule.access & kReadFile) != 0)
      options.push_back({(rule.access & kWriteFile) != 0 ? "--rw" : "--ro", rule.path});
  }
  return json_arguments(options);
}

}  // namespace dshc::landlock
