// Diagnostics as text and as JSON. Nothing that leaves here holds a credential of the policy's, and no text
// holds a character that a terminal would obey.
#pragma once

#include "cli/render/output.hpp"
#include "compiler/policy/policy.hpp"
#include "grammar/diagnostics/diagnostic.hpp"
#include "grammar/documents/json.hpp"

namespace dshc::cli {

/// For renderers elsewhere, which must start with this.
Diagnostic without_credentials(const Policy& policy, Diagnostic diagnostic);
/// A finding in the standard library, moved to the `use` that brought it in.
Diagnostic in_users_files(const Policy& policy, Diagnostic diagnostic);
/// The message with its witness, related places and help, for where there is only one piece of text.
std::string full_message(const Diagnostic& diagnostic);

/// "file:line:column".
std::string locate(const Span& span);
/// The line that a span of one of `policies` is on, at a length fit to quote.
std::string quote(std::initializer_list<const Policy*> policies, const Span& span);
/// `file`, `line` and `column`.
Json json_place(const Span& span);

/// By file and place, the policy's own file first.
void sort_diagnostics(const Policy& policy, Diagnostics& diagnostics);

/// A gap that is only a warning takes one line; anything else shows its source, related places and help.
std::string render_text(const Policy& policy, const Diagnostic& diagnostic, const Style& style);
Json render_json(const Policy& policy, const Diagnostic& diagnostic);
/// The policy's `accept` statements.
std::vector<Json> json_acceptances(const Policy& policy);

void print_diagnostics(const Policy& policy, Diagnostics diagnostics, Stream stream);
void print_failure(const Failure& failure);

}  // namespace dshc::cli
