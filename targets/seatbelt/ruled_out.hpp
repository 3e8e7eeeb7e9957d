// Finds what a policy explicitly forbids, as opposed to merely not allowing. A profile grants a few things
// unasked, because programs cannot work without them, but never one that is forbidden in this way.
#pragma once

#include "compiler/semantics/effective_policy.hpp"

namespace dshc::seatbelt {

/// What is forbidden on `axis` other than by the policy's deny rules: by an allow's exception, by an `assert
/// deny`, or by either of those or a deny in a ceiling. A part that is wholly denied or allowed anyway is
/// left out.
Set ruled_out_besides_denies(const EffectivePolicy& effective, Axis axis);

/// Everything that is forbidden on `axis`, and not allowed by another rule.
inline Set ruled_out(const EffectivePolicy& effective, Axis axis) {
  return (effective.denied(axis) | ruled_out_besides_denies(effective, axis)) - effective.allowed(axis);
}

}  // namespace dshc::seatbelt
