// The check `literal-credential`: the text of the policy contains a value that looks like a credential.
#include "compiler/checks/analysis.hpp"
#include "compiler/policy/credentials.hpp"

namespace dshc {

void check_literal_credential(Analysis& analysis) {
  for (Diagnostic& finding : credential_findings(analysis.policy())) analysis.report(std::move(finding));
}

}  // namespace dshc
