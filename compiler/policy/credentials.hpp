// Finds credentials, which are values that match one of a policy's `secret value` patterns, and removes them
// from text before dshc prints it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/policy/policy.hpp"
#include "grammar/diagnostics/diagnostic.hpp"

namespace dshc {

/// Returns the parts of `text` that a `secret value` pattern of the policy matches, as views into `text`.
std::vector<std::string_view> find_credentials(const Policy& policy, std::string_view text);

/// Returns `text` with `[removed]` in place of each credential that find_credentials() finds, and of each
/// occurrence of a `known` value.
std::string scrubbed(const Policy& policy, std::string_view text, const std::vector<std::string>& known = {});

/// Returns a `literal-credential` error for each credential that is written in the policy's own files, up to
/// limits::kErrors of them.
Diagnostics credential_findings(const Policy& policy);

/// Returns `text` with asterisks over each credential that is written in the files of the policy or of its
/// ceilings. The comparison ignores ASCII case, and the text keeps its length. Unlike scrubbed(), this looks
/// only for the values in Policy::literal_credentials, and does not run the patterns.
std::string redacted(const Policy& policy, std::string text);
/// Returns up to `size` bytes of redacted(policy, text), from `begin` on, in a time that does not depend on
/// the length of `text`. A file of settings is often one long line.
std::string redacted_part(const Policy& policy, std::string_view text, std::size_t begin, std::size_t size);

}  // namespace dshc
