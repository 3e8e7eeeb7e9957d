// Comparing the acceptances of two policies.
//
// A gap whose verdict is `wider` stops `compile` and `run` until the policy accepts it. Accepting one
// therefore lets a sandbox allow more than the rules do, and is a widening although no rule has changed.
#pragma once

#include "compiler/semantics/effective_policy.hpp"

namespace dshc {

/// An `accept` of a wider gap in one policy that covers something which no `accept` in the other policy does.
struct BroaderAcceptance {
  const Acceptance* acceptance;
  /// What is newly accepted, such as "nested-deny on landlock, linux for $WORKSPACE/private".
  std::string witness;
};

/// The acceptances of wider gaps that hold in `wide` and that those of `narrow` do not cover. The two must be
/// for one system. Throws OutOfBudget.
std::vector<BroaderAcceptance> broader_acceptances(const EffectivePolicy& wide,
                                                   const EffectivePolicy& narrow);

}  // namespace dshc
