#include "compiler/reporting/json_findings.hpp"

#include "compiler/policy/catalogue.hpp"
#include "compiler/policy/credentials.hpp"
#include "compiler/reporting/quotation.hpp"

namespace dshc {

Json json_place(const Span& span) {
  const Position position = span.position();
  return Json::object(
      {{"file", span.as_written().source->name()}, {"line", position.line}, {"column", position.column}});
}

Json json_diagnostic(const Policy& policy, const Diagnostic& diagnostic) {
  const Diagnostic shown = without_credentials(policy, diagnostic);
  std::vector<Json> related;
  related.reserve(shown.related.size());
  for (const Related& each : shown.related)
    related.push_back(json_place(each.span).set("message", each.message));
  const Position position = shown.span.position();
  return Json::object({{"code", name_of(shown.code)},
                       {"severity", name_of(shown.severity)},
                       {"file", shown.span.source->name()},
                       {"line", position.line},
                       {"column", position.column},
                       {"message", shown.message},
                       {"witness", shown.witness},
                       {"related", related},
                       {"help", shown.help}});
}

std::vector<Json> json_acceptances(const Policy& policy) {
  std::vector<Json> accepted;
  accepted.reserve(policy.acceptances.size());
  for (const Acceptance& acceptance : policy.acceptances) {
    accepted.push_back(json_place(acceptance.rule.span)
                           .set("code", name_of(acceptance.code))
                           .set("targets", names_of(acceptance.targets))
                           .set("because", redacted(policy, acceptance.reason)));
  }
  return accepted;
}

}  // namespace dshc
