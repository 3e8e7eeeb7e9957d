// Finds the keys of a policy's credentials, and keeps them out of what the command is given.
#pragma once

#include "compiler/semantics/environment.hpp"
#include "driver/context.hpp"
#include "runtime/launch/credentials.hpp"

namespace dshc::driver {

/// The keys for `effective`, each with a new placeholder. Throws Failure if one is missing or unfit, if its
/// file is open to others, or if the mode is unconfined. No message quotes a key or its file's text.
std::vector<runtime::HeldKey> read_keys(const Context& context, const EffectivePolicy& effective,
                                        const Environment& caller);

/// Sets each credential's variable to its placeholder, which also takes the key's place in other variables.
void put_placeholders(Environment& variables, const std::vector<runtime::HeldKey>& keys);

/// Throws Failure if a key is in one of the command's arguments.
void require_no_key_in(const std::vector<std::string>& arguments, const std::vector<runtime::HeldKey>& keys);

}  // namespace dshc::driver
