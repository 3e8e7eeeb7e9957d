// The changes to a policy that can widen a sandbox although no axis gains a subject.
#pragma once

#include "compiler/semantics/effective_policy.hpp"

namespace dshc {

/// A statement, of either policy, and why the change to it cannot be proved harmless.
struct SideEffect {
  Span span;
  std::string reason;

  bool operator==(const SideEffect&) const = default;
};

/// The two policies must be for one system and layout. Both functions throw OutOfBudget.
std::vector<SideEffect> side_effects(const EffectivePolicy& before, const EffectivePolicy& after);

/// The items of allows in `after` that are new, and lie within another allow. Such an item adds nothing,
/// unless it names a link: then it adds the link's target.
std::vector<Span> new_inner_allows(const EffectivePolicy& before, const EffectivePolicy& after);

}  // namespace dshc
