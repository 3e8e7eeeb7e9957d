// The result of `verify`, as text and as JSON.
#pragma once

#include "cli/render/output.hpp"
#include "targets/probes/verdict.hpp"

namespace dshc::cli {

/// The outcome, and the first of the probes that went against the policy.
std::string verification_as_text(const probes::Verification& result, const Style& style);

/// See docs/schemas/verify.json.
std::string verification_as_json(const probes::Verification& result);

}  // namespace dshc::cli
