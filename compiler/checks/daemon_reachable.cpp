// The check `daemon-reachable`: a rule allows connections to TCP port 2375 or 2376, on which a container
// daemon such as Docker listens.
#include "compiler/checks/analysis.hpp"
#include "compiler/items/endpoint.hpp"

namespace dshc {

void check_daemon_reachable(Analysis& analysis) {
  constexpr Code code = Code::kDaemonReachable;
  const Set daemon = every_host(Protocol::kTcp, {2375, 2376});
  for (const EffectivePolicy& effective : analysis.selected()) {
    if (!effective.confines(Axis::kConnect)) continue;
    for (const Term& term : effective.allows(Axis::kConnect)) {
      // Skip an item that covers every port. The warning is only for items that name a port or a range.
      if (ports_of(term.head.pattern()) == PortRange{}) continue;
      const auto witness = analysis.unaccepted(
          code, effective, (term.set & daemon) - effective.denied(Axis::kConnect), Axis::kConnect);
      if (!witness) continue;
      Diagnostic finding{code, term.item->mention, "", ""};
      finding.witness = spell_endpoint(*witness);
      finding.message = sformat("`{}`, a container daemon's port, can be reached", *finding.witness);
      analysis.help_by_adding(finding, "deny connect \"*:2375-2376\"");
      analysis.report(std::move(finding), &effective);
    }
  }
}

}  // namespace dshc
