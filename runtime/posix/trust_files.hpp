// The files by which programs in the sandbox come to trust the run's authority.
#pragma once

#include "compiler/semantics/environment.hpp"
#include "runtime/launch/credentials.hpp"

namespace dshc::runtime {

/// The sandbox is let read `directory` although no rule allows it, but a rule that forbids it wins. Throws
/// Failure if there is one.
void require_trust_files_visible(const EffectivePolicy& effective, const std::string& directory);

/// The one of the files below that can stand in for the system's own.
inline std::string all_roots_file(const std::string& directory) { return directory + "/all-roots.pem"; }

/// Writes the certificate `authority` into `directory`, along with the `roots`, and returns the variables
/// that name those files. Throws Failure.
Environment write_trust_files(const std::string& directory, const std::string& authority,
                              const TrustedRoots& roots);

}  // namespace dshc::runtime
