// Computes the environment variables that a confined program starts with.
#pragma once

#include "compiler/host/host.hpp"
#include "compiler/semantics/effective_policy.hpp"

namespace dshc {

/// Returns `text` with each parameter replaced by its value, or else by its default. A parameter that has
/// neither stays in the result as a parameter, and in Layout::kAtLaunch so does one with only a default.
Text with_values(const Text& text, const BoundPolicy& bound);

/// Whether `setenv` may set a credential: its variable is exposed, or its value uses a parameter whose name
/// is exposed as a variable.
bool may_carry_credential(const EffectivePolicy& effective, const Setenv& setenv);

/// Returns the confined program's environment. It keeps the variables of `caller` that the `env` rules allow,
/// except those whose value looks like a credential and whose name is not exposed. It then applies the
/// policy's `setenv` statements.
///
/// Throws Failure if a `setenv` uses a parameter that has no value, or would pass on a credential that
/// is not exposed.
Environment filtered_environment(const EffectivePolicy& effective, const Environment& caller);

}  // namespace dshc
