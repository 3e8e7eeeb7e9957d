// Finds the certificate authorities that the proxy and the command are to trust, where a credential has the
// proxy open TLS.
#pragma once

#include "compiler/semantics/environment.hpp"
#include "runtime/launch/credentials.hpp"

namespace dshc::driver {

struct FoundRoots {
  runtime::TrustedRoots roots;
  /// The files and directories that the proxy's roots come from. A command that could write one could choose
  /// which servers the next run sends its keys to.
  std::vector<std::string> paths;
};

/// Throws Failure if a variable of the caller's names a file that exists and cannot be read.
FoundRoots find_roots(const Host& host, const EffectivePolicy& effective, const Environment& caller);

}  // namespace dshc::driver
