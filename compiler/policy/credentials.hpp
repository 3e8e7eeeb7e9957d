// Credential-shaped values: finding them, and keeping them out of output.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/policy/policy.hpp"
#include "grammar/diagnostics/diagnostic.hpp"

namespace dshc {

/// The parts of `text` that a `secret value` of the policy matches.
std::vector<std::string_view> find_credentials(const Policy& policy, std::string_view text);

/// `text` with each of those parts, and each of the `known` values, replaced by `[removed]`.
std::string scrubbed(const Policy& policy, std::string_view text, const std::vector<std::string>& known = {});

/// A `literal-credential` for each of the first credentials of the policy's own files.
Diagnostics credential_findings(const Policy& policy);

/// `text` with each credential of the policy's own files, in any case, replaced by as many asterisks.
std::string redacted(const Policy& policy, std::string text);

}  // namespace dshc
