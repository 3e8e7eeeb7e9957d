#include "cli/loading.hpp"
#include "cli/render/diagnostics.hpp"
#include "compiler/policy/credentials.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "grammar/syntax/formatter.hpp"
#include "grammar/syntax/parser.hpp"

namespace dshc::cli {

int import_command(const Options& options) {
  Loaded loaded = load_any(options.operands.front(), options);
  const Policy& policy = *loaded.policy;
  if (!policy.imported)
    throw Failure(sformat("`{}` does not look like another tool's file", policy.source().name()),
                  "name the tool with `--from`");
  std::ranges::move(credential_findings(policy), std::back_inserter(loaded.errors));
  if (!loaded.errors.empty()) {
    print_diagnostics(policy, loaded.errors, Stream::kErr);
    return kNo;
  }
  // The list stays with the policy too, since standard error does not.
  Diagnostics findings = policy.imported->findings;
  sort_diagnostics(policy, findings);
  std::string text = policy.source().text() + "\n";
  for (const Diagnostic& finding : findings) {
    const std::string place = finding.span.end == 0 ? "" : sformat("line {}: ", finding.span.position().line);
    text += sformat("# Review: {}{}\n", place, printable(without_credentials(policy, finding).message));
  }
  const bool refused = options.strict && !findings.empty();
  print_diagnostics(policy, findings, Stream::kErr);
  const Source source(policy.source().name(), text);
  if (!refused) print(formatted(source, parse(source, loaded.errors)));
  return refused ? kNo : kFine;
}

}  // namespace dshc::cli
