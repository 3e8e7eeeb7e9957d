#include "driver/learning/modules.hpp"

#include "compiler/resolve/load.hpp"
#include "compiler/resolve/standard_library.hpp"
#include "driver/policies/choices.hpp"
#include "grammar/support/quoting.hpp"

namespace dshc::driver {
namespace {

bool is_for_a_program(std::string_view module) {
  return module.starts_with("std/tools/") || module.starts_with("std/agents/");
}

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

std::size_t signs_of(const EffectivePolicy& module, const NamedNeeds& needs) {
  return static_cast<std::size_t>(std::ranges::count_if(needs, [&](const auto& need) {
    const Term* term = module.granting(need.first, need.second);
    return term != nullptr && names_a_program(*term);
  }));
}

}  // namespace

KnownModules::KnownModules(Os os, const Values& given, const FileSystem& files,
                           const ProcessContext& caller) {
  for (const Module& module : standard_modules()) {
    if (!is_for_a_program(module.name) && module.name != "std/system" && module.name != "std/devices")
      continue;
    Diagnostics none;
    auto policy =
        std::make_unique<const Policy>(load_policy({"", "use " + policy_string(module.name)}, nullptr, none));
    const auto bound =
        std::make_shared<const BoundPolicy>(*policy, os, values_here(*policy, given, files, caller).all);
    modules_.push_back({std::string(module.name), std::move(policy), {bound, 0}});
  }
}

std::optional<KnownModules::Known> KnownModules::take_best(const std::vector<Need>& needs,
                                                           const Places& places) {
  const NamedNeeds sample = sample_of(needs, places);
  auto best = modules_.end();
  std::size_t most = 0;
  for (auto module = modules_.begin(); module != modules_.end(); ++module) {
    const std::size_t signs = signs_of(module->effective, sample);
    const bool is_smaller =
        signs == most && most != 0 && module->policy->rules.size() < best->policy->rules.size();
    if (signs <= most && !is_smaller) continue;
    best = module;
    most = signs;
  }
  if (most == 0) return std::nullopt;
  Known taken = std::move(*best);
  modules_.erase(best);
  return taken;
}

std::map<std::string, std::string, TreeOrder> kept_by_modules(const EffectivePolicy& effective,
                                                              const Places& places) {
  std::map<std::string, std::string, TreeOrder> kept;
  for (const Term& term : effective.allows(Axis::kWrite)) {
    const Span& span = term.rule->span;
    const std::string_view top = places.top_of(
        term.head.pattern().base().empty() ? "/" : std::string_view(term.head.pattern().base()));
    if (span.standard() && is_for_a_program(span.source->name()) && !top.empty())
      kept.emplace(top, span.source->name());
  }
  return kept;
}

}  // namespace dshc::driver
