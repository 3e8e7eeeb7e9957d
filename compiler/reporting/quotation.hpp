// Quoting a policy in what dshc shows or writes. Nothing that these functions return holds a credential
// from the policy's text.
#pragma once

#include "compiler/policy/policy.hpp"

namespace dshc {

/// A diagnostic as it may be shown, in any format: its credentials are hidden, and for an imported policy its
/// spans point into the other tool's file instead of into the translation.
Diagnostic without_credentials(const Policy& policy, Diagnostic diagnostic);

/// The start of `span`, written as "file:line:column".
std::string locate(const Span& span);

/// `text` with tabs as spaces, and with the characters that a terminal would obey spelled out.
std::string for_screen(std::string_view text);

/// The line on which `span` starts, shortened to fit a message, without the credentials of `policies`.
std::string quote(std::initializer_list<const Policy*> policies, const Span& span);

/// Sorts diagnostics for display: first the findings about the policy, then a target's findings, and last the
/// gaps that are errors. Within each group the order is by file and position, with the policy's
/// own file first.
void sort_diagnostics(const Policy& policy, Diagnostics& diagnostics);

}  // namespace dshc
