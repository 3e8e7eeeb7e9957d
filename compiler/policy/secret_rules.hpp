// All the rules that classify something as a secret, whether written, built in or implied.
#pragma once

#include "compiler/policy/policy.hpp"

namespace dshc {

/// The `secret` statements, and the built-in ones if the policy relies on them. `expose` lifts these.
std::vector<const Rule*> exposable_secrets(const Policy& policy);
/// The variables and files that hold the keys of credentials. Nothing lifts these.
std::vector<const Rule*> places_of_keys(const Policy& policy);

}  // namespace dshc
