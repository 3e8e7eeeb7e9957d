// The parts that dshc's JSON documents share. docs/schemas/ describes them.
#pragma once

#include "compiler/policy/policy.hpp"
#include "grammar/documents/json.hpp"

namespace dshc {

/// An object with `file`, `line` and `column`.
Json json_place(const Span& span);

/// A finding as an object, with the policy's credentials hidden.
Json json_diagnostic(const Policy& policy, const Diagnostic& diagnostic);

/// An object for each of the policy's `accept` statements.
std::vector<Json> json_acceptances(const Policy& policy);

}  // namespace dshc
