// The certificate files that make programs in the sandbox trust the proxy's certificate authority.
#pragma once

#include "compiler/semantics/environment.hpp"
#include "runtime/launch/credentials.hpp"

namespace dshc::runtime {

/// Throws Failure if a rule forbids reading `directory`, which holds the files. The sandbox may read it
/// without an allow, but not against a deny.
void require_trust_files_visible(const EffectivePolicy& effective, const std::string& directory);

/// The file in which write_trust_files() puts every root. It can take the place of the system's own bundle.
inline std::string all_roots_file(const std::string& directory) { return directory + "/all-roots.pem"; }

/// Writes the certificate `authority` into `directory`, along with the `roots`, and returns the variables
/// that name those files. Throws Failure.
Environment write_trust_files(const std::string& directory, const std::string& authority,
                              const TrustedRoots& roots);

}  // namespace dshc::runtime
