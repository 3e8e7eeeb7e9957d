#include "driver/learning/modules.hpp"

namespace dshc::driver {
namespace {

bool names_a_program(const Term& term) {
  const Segments& tail = term.head.pattern().tail();
  return tail.empty() || (!tail.front().is_deep() && tail.front().pieces().front() != Piece::star());
}

using NamedNeeds = std::vector<std::pair<Axis, std::string>>;

/// An even sample of `needs`, with at least one from each program's directory.
NamedNeeds sample_of(const std::vector<Need>& needs, const Places& places) {
  constexpr std::size_t kUsualSize = 2000;
  const std::size_t step = 1 + needs.size() / kUsualSize;
  NamedNeeds sample;
  std::string_view top;
  for (std::size_t i = 0; i < needs.size() && sample.size() < 2 * kUsualSize; ++i) {
    if (i % step != 0 && !top.empty() && is_within(needs[i].path, top)) continue;
    top = places.top_of(needs[i].path);
    sample.emplace_back(needs[i].axis(), places.as_named(std::string(needs[i].path)));
  }
  return sample;
}

std::size_t count_met_needs(const EffectivePolicy& module, const NamedNeeds& needs) {
  return static_cast<std::size_t>(std::ranges::count_if(needs, [&](const auto& need) {
    const Term* term = module.granting(need.first, need.second);
    return term != nullptr && names_a_program(*term);
  }));
}

}  // namespace

std::vector<const KnownModule*> fitting_modules(const KnownModules& modules, const std::vector<Need>& needs,
                                                const Places& places) {
  const NamedNeeds sample = sample_of(needs, places);
  std::map<const KnownModule*, std::size_t> met;
  std::vector<const KnownModule*> fitting;
  for (const KnownModule& module : modules) {
    met[&module] = count_met_needs(module.effective, sample);
    if (met[&module] != 0) fitting.push_back(&module);
  }
  std::ranges::stable_sort(fitting, [&](const KnownModule* a, const KnownModule* b) {
    return met[a] != met[b] ? met[a] > met[b] : a->policy->rules.size() < b->policy->rules.size();
  });
  return fitting;
}

}  // namespace dshc::driver
