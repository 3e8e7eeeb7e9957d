// Diagnostics and failures as text for people. No text that leaves here holds a character that a terminal
// would obey.
#pragma once

#include "cli/render/output.hpp"
#include "compiler/reporting/quotation.hpp"

namespace dshc::cli {

/// Moves a finding that points into the standard library to the user's `use` that brought the module in, for
/// formats that can point only at files in the repository.
Diagnostic in_users_files(const Policy& policy, Diagnostic diagnostic);

/// The message with its witness, related places and help, for formats that have only one field of text. The
/// diagnostic must have been through without_credentials.
std::string full_message(const Diagnostic& diagnostic);

/// A gap that is only a warning takes one line. Anything else shows its source line, related places and help.
/// Credentials are hidden.
std::string render_text(const Policy& policy, const Diagnostic& diagnostic, const Style& style);

/// To standard error.
void print_failure(const Failure& failure);

}  // namespace dshc::cli
