// The check `ceiling-exceeded`: a mode allows something that one of the policy's ceilings does not. Each mode
// is compared with the ceiling's mode of the same name, or else with the ceiling's default mode.
#include "compiler/checks/analysis.hpp"
#include "compiler/items/glob.hpp"
#include "compiler/semantics/credential_uses.hpp"

namespace dshc {
namespace {

/// Reports what `effective` allows beyond `limit`, which is the corresponding effective policy of `ceiling`.
void compare(Analysis& analysis, const EffectivePolicy& effective, const Ceiling& ceiling,
             const EffectivePolicy& limit) {
  const Related declared{ceiling.span, "the ceiling is set here"};
  const std::string name =
      sformat("`{}`", limit.policy().source().name()) +
      (limit.policy().modes.size() > 1 ? sformat(" (mode `{}`)", limit.mode().name) : "");
  if (effective.mode().unconfined && !limit.mode().unconfined) {
    analysis.report({.code = Code::kCeilingExceeded,
                     .span = effective.mode().span,
                     .message = sformat("mode `{}` is unconfined, which the ceiling {} is not",
                                        effective.mode().name, name),
                     .help = "remove the mode, or declare it in the ceiling too",
                     .related = {declared}});
  }
  for (const CredentialUse& use : further_credential_uses(effective, limit)) {
    // If the ceiling passes the key's variable to the command, the command could send the key itself, so the
    // credential adds nothing. A readable key file does not count in the same way, because its path may be a
    // link to a file that the ceiling denies.
    const Set given = limit.allowed(Axis::kEnv) & limit.exposed(Domain::kVariable);
    if (!use.file && given.contains(name_subject(use.credential->variable))) continue;
    analysis.report({Code::kCeilingExceeded,
                     use.item->mention,
                     sformat("beyond the ceiling {}, the credential `{}` can be used", name, use.text),
                     "remove it, or have the same `credential` added to the ceiling",
                     Severity::kError,
                     use.text,
                     {declared}},
                    &effective);
  }
  for (const Axis axis : kAxes) {
    // For `exec`, consider only the paths that the ceiling lets be read. Running a file requires reading it,
    // so any other path has been reported under `read` already.
    const Set beyond =
        (axis == Axis::kExec ? limit.allowed(Axis::kRead) : effective.everything(axis)) - limit.allowed(axis);
    for (const Violation& violation :
         find_violations(analysis, Code::kCeilingExceeded, effective, axis, beyond)) {
      const Span& item = violation.term->item->mention;
      const std::string spelled = effective.spell(axis, violation.witness);
      Diagnostic finding{Code::kCeilingExceeded,
                         item,
                         sformat("beyond the ceiling {}, `{}` can be {}", name, spelled, participle(axis)),
                         "narrow this item or remove it, or have the ceiling changed",
                         Severity::kError,
                         spelled,
                         {declared}};
      if (!item.standard()) finding.fix = without_item(item);
      if (const Term* deny = limit.denying(axis, violation.witness)) {
        finding.related.push_back({deny->item->mention, "the ceiling denies it here"});
      }
      analysis.report(std::move(finding), &effective);
    }
  }
}

}  // namespace

void check_ceiling_exceeded(Analysis& analysis) {
  for (const Ceiling& ceiling : analysis.policy().ceilings) {
    for (const EffectivePolicy& effective : analysis.selected()) {
      const EffectivePolicy limit = effective.limit_of(ceiling);
      const bool on_files = analysis.files() != nullptr && !limit.mode().unconfined;
      compare(analysis, effective, ceiling, on_files ? view_of(limit, *analysis.files()).effective : limit);
    }
  }
}

}  // namespace dshc
