#include "compiler/queries/acceptance_diff.hpp"

#include "compiler/policy/catalogue.hpp"
#include "compiler/semantics/acceptance.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"

namespace dshc {
namespace {

/// Accepting `socket-file` also lifts the ban on Unix sockets with which `run` closes that gap on older
/// kernels.
bool lets_allow_more(Code code) {
  return info_of(code).verdict == Verdict::kWider || code == Code::kSocketFile;
}

/// The targets for `os` on which the accepted gap can arise and the statement holds.
TargetIds affected_targets(const Acceptance& acceptance, Os os) {
  TargetIds targets = info_of(acceptance.code).targets;
  std::erase_if(targets,
                [&](TargetId target) { return !is_for(target, os) || !acceptance.holds_on(target); });
  return targets;
}

}  // namespace

std::vector<BroaderAcceptance> broader_acceptances(const EffectivePolicy& wide,
                                                   const EffectivePolicy& narrow) {
  // An unconfined `wide` has no sandbox and so no gaps. An unconfined `narrow` allows all that a gap could.
  if (wide.mode().unconfined || narrow.mode().unconfined) return {};
  std::vector<BroaderAcceptance> found;
  for (const Acceptance& acceptance : wide.policy().acceptances) {
    const Rule& items = acceptance.rule;
    if (!lets_allow_more(acceptance.code) || !wide.in_scope(items.scope)) continue;

    // The targets on which the statement is broader, grouped by an example of what it adds. The example is
    // "" for a statement without `for`, which only another statement without `for` covers: a gap may arise
    // on an axis whose subjects no `for` can name.
    std::map<std::string, TargetIds> by_example;
    for (const TargetId target : affected_targets(acceptance, wide.os())) {
      const Accepted before(narrow, acceptance.code, {target});
      if (acceptance.unlimited) {
        if (!before.is_unlimited()) by_example[""].push_back(target);
      } else if (const auto added = find_witness(before.remainder(wide.covered_by(items), items.axis))) {
        by_example[" for " + wide.spell(items.axis, *added)].push_back(target);
      }
    }
    for (const auto& [example, targets] : by_example)
      found.push_back({&acceptance, sformat("{} on {}{}", name_of(acceptance.code),
                                            join(names_of(targets), ", "), example)});
  }
  return found;
}

}  // namespace dshc
