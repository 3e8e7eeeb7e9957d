// The check `credential-unreachable`: a `credential` is for an endpoint that `connect` does not allow, so it
// looks active and is not.
#include "compiler/checks/analysis.hpp"
#include "compiler/semantics/credential_uses.hpp"

namespace dshc {

void check_credential_unreachable(Analysis& analysis) {
  for (const EffectivePolicy& effective : analysis.selected()) {
    for (const CredentialUse& use : credential_uses(effective)) {
      const std::string subject = use.origin.subject();
      if (effective.allowed(Axis::kConnect).contains(subject)) continue;
      const std::string url = use.origin.url();
      Diagnostic finding{Code::kCredentialUnreachable,
                         use.item->mention,
                         sformat("`{}` is for `{}`, which may not be reached", use.credential->variable, url),
                         "remove the endpoint, or make room for it in the rule that rules it out",
                         Severity::kError,
                         url};
      if (const Term* restriction = effective.restricting(Axis::kConnect, subject)) {
        finding.related.push_back({restriction->item->mention, "ruled out here"});
      } else {
        analysis.help_by_adding(
            finding, sformat("allow connect \"{}\"", url),
            analysis.policy().modes.size() > 1 ? "or put the credential in a `when mode` block" : "");
      }
      analysis.report(std::move(finding), &effective);
    }
  }
}

}  // namespace dshc
