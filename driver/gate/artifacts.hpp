// What the gate asks of an output beyond its policy: that it is still the same kind of artifact, and that its
// bytes are what the policy gives.
#pragma once

#include "driver/gate/side.hpp"

namespace dshc::driver {

/// An objection for each setting whose change gives an artifact with other gaps, which cannot be compared.
std::vector<std::string> changed_settings(const Output& before, const Output& after);

/// Whether the work tree has the file, and the base has not or has other bytes. Throws Failure.
bool differs_from_base(const Side& base, const Side& work_tree, const std::string& path);

struct OutputVersion {
  const Side& side;
  const ListedOutput& listed;
  const Policy& policy;
};

/// Comparing policies says something about two files only if each is what its policy compiles to. Returns an
/// objection unless that is so. Throws Failure.
std::optional<std::string> objection_to_bytes(const Context& context, const OutputVersion& before,
                                              const OutputVersion& after);

}  // namespace dshc::driver
