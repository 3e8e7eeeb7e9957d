// The check `unconfined-default`: the policy's default mode is unconfined.
#include "compiler/checks/analysis.hpp"

namespace dshc {

void check_unconfined_default(Analysis& analysis) {
  constexpr Code code = Code::kUnconfinedDefault;
  const Policy& policy = analysis.policy();
  const EffectivePolicy& effective = analysis.everywhere()[policy.default_mode];
  if (!effective.mode().unconfined || analysis.accepted(code, effective)) return;
  Diagnostic finding{code, policy.default_mode_span,
                     sformat("the default mode, `{}`, is unconfined", effective.mode().name), ""};
  const auto confined = std::ranges::find(policy.modes, false, &Mode::unconfined);
  if (confined == policy.modes.end()) {
    analysis.help_by_adding(finding, "accept unconfined-default because \"...\"");
  } else if (finding.span == effective.mode().span || finding.span.source != &policy.source()) {
    analysis.help_by_adding(finding, "default mode " + confined->name);
  } else {
    finding.help = "write `default mode " + confined->name + "`";
    finding.fix = Fix{finding.span, "default mode " + confined->name};
  }
  analysis.report(std::move(finding));
}

}  // namespace dshc
