// The check `axis-uncovered`: in some confined mode and on some system, no rule names an axis. Every axis
// except `service` needs a rule, even if that is only `allow AXIS none`.
#include "compiler/checks/analysis.hpp"

namespace dshc {

void check_axis_uncovered(Analysis& analysis) {
  const Policy& policy = analysis.policy();
  std::set<Axis> uncovered;
  std::vector<const EffectivePolicy*> lacking;
  std::size_t confined = 0;
  for (const EffectivePolicy& effective : analysis.selected()) {
    if (effective.mode().unconfined) continue;
    ++confined;
    std::set<Axis> here(kAxes.begin(), kAxes.end());
    here.erase(Axis::kService);
    for (auto rule = policy.rules.begin(); rule != policy.rules.end() && !here.empty(); ++rule) {
      spend(10);
      if (effective.in_scope(rule->scope)) here.erase(rule->axis);
    }
    if (!here.empty()) lacking.push_back(&effective);
    uncovered.merge(here);
  }
  if (uncovered.empty()) return;

  std::vector<std::string> names;
  names.reserve(uncovered.size());
  for (const Axis axis : uncovered) names.push_back(name_of(axis));
  Diagnostic finding{Code::kAxisUncovered, policy.start(), "no rule speaks of " + listed(names), ""};
  if (lacking.size() < confined) {
    const EffectivePolicy& first = *lacking.front();
    finding.message +=
        sformat(" everywhere, for instance in mode `{}` on {}", first.mode().name, name_of(first.os()));
    finding.span = first.mode().span;
  }
  if (policy.source().text().find_first_not_of(" \t\n") == std::string::npos) {
    finding.message = "the policy is empty, so " + finding.message;
  }
  analysis.help_by_adding(finding, sformat("allow {} none", join(names, ", ")));
  analysis.report(std::move(finding));
}

}  // namespace dshc
