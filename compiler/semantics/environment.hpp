// The variables that a confined program starts with.
#pragma once

#include "compiler/host/host.hpp"
#include "compiler/semantics/effective_policy.hpp"

namespace dshc {

/// `text` with its parameters replaced; those that have no value remain.
Text with_values(const Text& text, const BoundPolicy& bound);

/// The variables that the policy passes, less those with a credential-shaped value that it does not expose,
/// and then its `setenv`s. Throws Failure if one of those lacks a value, or would carry a credential.
Environment filtered_environment(const EffectivePolicy& effective, const Environment& caller);

}  // namespace dshc
