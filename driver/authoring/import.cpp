#include "driver/authoring/import.hpp"

#include "compiler/policy/credentials.hpp"
#include "compiler/reporting/folding.hpp"
#include "compiler/reporting/quotation.hpp"
#include "driver/authoring/format.hpp"
#include "driver/policies/loading.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::driver {

std::optional<std::string> import_settings(const Context& context, const ImportRequest& request) {
  Loaded loaded = PolicyLoader(context.host).load_any(request.path, request.from);
  const Policy& policy = *loaded.policy;
  if (!policy.imported)
    throw Failure(sformat("`{}` does not look like another tool's file", policy.source().name()),
                  "name the tool with `--from`");
  // A credential that the translation would carry over must not be copied into a new file.
  std::ranges::move(credential_findings(policy), std::back_inserter(loaded.errors));
  for (const Doubt& doubt : policy.imported->doubts) {
    if (doubt.leaves_nothing) loaded.errors.push_back(doubt.as_error());
  }
  if (!resolved_or_reported(context, loaded)) return std::nullopt;

  Diagnostics findings = folded(policy.imported->findings);
  context.observer.findings(policy, findings);
  if (request.strict && !findings.empty()) return std::nullopt;

  // The findings go into the policy as comments too, so that whoever reviews the file later sees them.
  sort_diagnostics(policy, findings);
  std::string text = policy.lower_bound().source().text() + "\n";
  for (const Diagnostic& finding : findings) {
    std::string place = finding.span.end == 0 ? "" : sformat("line {}: ", finding.span.position().line);
    if (finding.span.source != policy.source().original()) place = printable(finding.span.place()) + ": ";
    if (!finding.related.empty())
      place.insert(place.size() - std::min<std::size_t>(place.size(), 2), " and others");
    text += sformat("# Review: {}{}\n", place, printable(without_credentials(policy, finding).message));
  }
  auto result = format_source(Source(policy.source().name(), text));
  if (!result) throw InternalError("the imported policy does not parse");
  return result;
}

}  // namespace dshc::driver
