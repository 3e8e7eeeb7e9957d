// The check `host-code-writable`: the sandbox can write a file of the standard set `host-code`, which lists
// files that are later run outside the sandbox.
#include "compiler/checks/analysis.hpp"
#include "compiler/checks/named_set.hpp"

namespace dshc {

void check_host_code_writable(Analysis& analysis) {
  const NamedSetWarning warning{Code::kHostCodeWritable, analysis.policy().host_code,
                                "which the host later runs unconfined", "deny write host-code"};
  for (const EffectivePolicy& effective : analysis.selected()) warning.check(analysis, effective, {});
}

}  // namespace dshc
