// The check `personal-readable`: the sandbox can read a path of the standard set `personal`
// outside the workspace.
#include "compiler/checks/analysis.hpp"
#include "compiler/checks/named_set.hpp"

namespace dshc {

void check_personal_readable(Analysis& analysis) {
  const NamedSetWarning warning{Code::kPersonalReadable, analysis.policy().personal,
                                "which holds personal data", "deny read personal except \"$WORKSPACE\""};
  for (const EffectivePolicy& effective : analysis.selected()) {
    const Set workspace =
        Set::beneath(effective.bound().directory("WORKSPACE").value(), effective.bound().folding());
    // Secrets are ignored here, because `secret-readable` already reports them as errors.
    warning.check(analysis, effective, workspace | effective.secrets(Domain::kPath).all());
  }
}

}  // namespace dshc
