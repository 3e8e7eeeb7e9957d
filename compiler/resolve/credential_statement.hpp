// Resolves `credential` statements.
#pragma once

#include "compiler/resolve/items.hpp"

namespace dshc {

/// Appends the statement to Policy::credentials, and reports its mistakes. Call this once the policy's
/// `setenv` statements are resolved, since they may conflict with it.
void add_credential(Resolver& resolver, ItemResolver& items, const syntax::Statement& statement,
                    const Scope& scope);

}  // namespace dshc
