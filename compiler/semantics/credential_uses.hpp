// What the `credential` statements of an effective policy grant: each lets one key go to one origin.
#pragma once

#include "compiler/semantics/effective_policy.hpp"

namespace dshc {

struct CredentialUse {
  const Credential* credential;
  /// The item that names the origin.
  const Item* item;
  WebOrigin origin;
  /// The path of the file that holds the key, or nothing if the caller's variable does. It is empty if the
  /// statement names a path of another system.
  std::optional<std::string> file;
  /// A description of the use, such as "GH_TOKEN from ~/keys.yaml for https://github.com". Two uses with the
  /// same text grant the same thing, so uses are compared by it.
  std::string text;
};

/// Returns each distinct use that is in scope in `effective`, in the order of the policy.
std::vector<CredentialUse> credential_uses(const EffectivePolicy& effective);

/// Those of credential_uses(`wide`) that `narrow` lacks.
std::vector<CredentialUse> further_credential_uses(const EffectivePolicy& wide,
                                                   const EffectivePolicy& narrow);

}  // namespace dshc
