// Quoting a policy in what dshc shows or writes. Nothing that these functions return holds a credential
// from the policy's text.
#pragma once

#include "compiler/policy/policy.hpp"

namespace dshc {

/// A diagnostic as it may be shown, in any format: its credentials are hidden, and for an imported policy its
/// spans point into the other tool's file instead of into the translation.
Diagnostic without_credentials(const Policy& policy, Diagnostic diagnostic);

/// "file:line:column".
std::string locate(const Span& span);

/// `text` with tabs as spaces, and with the characters that a terminal would obey spelled out.
std::string for_screen(std::string_view text);

/// The line on which `span` starts, shortened to fit a message, without the credentials of `policies`.
std::string quote(std::initializer_list<const Policy*> policies, const Span& span);

/// Sorts the policy's findings before a target's, and the gaps that stop it last. Within each of those, the
/// order is by file and place, with the policy's own file first.
void sort_diagnostics(const Policy& policy, Diagnostics& diagnostics);

}  // namespace dshc
