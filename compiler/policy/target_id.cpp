#include "compiler/policy/target_id.hpp"

#include <algorithm>

#include "grammar/support/unicode.hpp"

namespace dshc {
namespace {

struct TargetEntry {
  TargetId id;
  std::string name;
  std::vector<Os> systems;
};

/// The entries are in the order of TargetId's enumerators, so an id is also an index.
const std::vector<TargetEntry>& target_entries() {
#define DSHC_ENTRY(enumerator, name, ...) {TargetId::enumerator, name, {__VA_ARGS__}},
  static const std::vector<TargetEntry> entries{DSHC_TARGETS(DSHC_ENTRY)};
#undef DSHC_ENTRY
  return entries;
}

const TargetEntry& entry_of(TargetId target) { return target_entries().at(static_cast<std::size_t>(target)); }

}  // namespace

const std::string& name_of(TargetId target) { return entry_of(target).name; }

std::vector<std::string> names_of(const TargetIds& targets) {
  std::vector<std::string> names;
  names.reserve(targets.size());
  for (const TargetId target : targets) names.push_back(name_of(target));
  return names;
}

std::vector<std::string> target_names() {
  std::vector<std::string> names;
  for (const TargetEntry& entry : target_entries()) names.push_back(entry.name);
  return names;
}

std::optional<TargetId> find_target(std::string_view name) {
  const auto found = std::ranges::find(target_entries(), fold_case(name), &TargetEntry::name);
  return found == target_entries().end() ? std::nullopt : std::optional(found->id);
}

const std::vector<Os>& systems_of(TargetId target) { return entry_of(target).systems; }

bool is_for(TargetId target, Os os) { return std::ranges::count(systems_of(target), os) != 0; }

}  // namespace dshc
