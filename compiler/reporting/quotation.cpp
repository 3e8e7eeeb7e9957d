#include "compiler/reporting/quotation.hpp"

#include "compiler/policy/catalogue.hpp"
#include "compiler/policy/credentials.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc {
namespace {

/// Whether `span` overlaps or adjoins a credential in the text of the policy or of one of its ceilings.
bool touches_credential(const Policy& policy, const Span& span) {
  return std::ranges::any_of(policy.with_ceilings(),
                             [&](const Policy* each) { return each->literal_credentials.touch(span); });
}

}  // namespace

Diagnostic without_credentials(const Policy& policy, Diagnostic diagnostic) {
  if (policy.imported) {
    diagnostic.span = diagnostic.span.as_written();
    for (Related& related : diagnostic.related) {
      related.span = related.span.as_written();
      related.message = touches_credential(policy, related.span)
                            ? "and here"
                            : printable(redacted(policy, related.message));
    }
    diagnostic.fix.reset();
  }
  // A message about an item that holds a credential may quote a fragment of the credential, which
  // redacted() would not recognise. Such a message is replaced by the code's summary.
  if (diagnostic.code != Code::kLiteralCredential && touches_credential(policy, diagnostic.span)) {
    diagnostic.message = info_of(diagnostic.code).summary;
    diagnostic.help = "remove the credential here, and check again";
    diagnostic.witness.reset();
    diagnostic.fix.reset();
  }
  diagnostic.message = redacted(policy, diagnostic.message);
  diagnostic.help = redacted(policy, diagnostic.help);
  if (diagnostic.witness) diagnostic.witness = redacted(policy, *diagnostic.witness);
  return diagnostic;
}

std::string locate(const Span& span) {
  return printable(sformat("{}:{}", span.place(), span.position().column));
}

std::string for_screen(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '\t', ' ');
  return printable(spaced);
}

std::string quote(std::initializer_list<const Policy*> policies, const Span& span) {
  const Span shown = span.is_tools_default() ? span : span.as_written();
  std::string_view text = shown.source->line_at(shown.begin);
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  // abbreviated() keeps far less than this, so a credential that is cut here does not show.
  constexpr std::size_t kEnough = 1024;
  std::string line(text.substr(0, kEnough));
  for (const Policy* policy : policies) line = redacted(*policy, std::move(line));
  return for_screen(abbreviated(line));
}

void sort_diagnostics(const Policy& policy, Diagnostics& diagnostics) {
  std::ranges::stable_sort(diagnostics, {}, [&](const Diagnostic& d) {
    const Family family = info_of(d.code).family;
    const Span span = d.span.as_written();
    return std::tuple(family >= Family::kTarget, family == Family::kGap && d.severity == Severity::kError,
                      span.source->name() != policy.source().name(), std::string_view(span.source->name()),
                      span.begin);
  });
}

}  // namespace dshc
