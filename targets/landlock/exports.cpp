// A ruleset in other tools' formats.
#include "grammar/documents/json.hpp"
#include "grammar/support/text.hpp"
#include "targets/landlock/landlock.hpp"

namespace dshc::landlock {

std::string write_landlockconfig(const Ruleset& ruleset) {
  // The format allows no empty list, and takes `$` for the start of a variable.
  std::map<Mask, std::vector<std::string>> parents;
  for (const PathRule& rule : ruleset.paths)
    parents[rule.access].push_back(join(split(rule.path, '$'), "$$"));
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
    // A directory that may only be listed has no flag, and is left out.
    if ((rule.access & kReadFile) != 0)
      options.push_back({(rule.access & kWriteFile) != 0 ? "--rw" : "--ro", rule.path});
  }
  return json_arguments(options);
}

}  // namespace dshc::landlock
