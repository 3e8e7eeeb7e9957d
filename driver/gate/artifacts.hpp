// What the gate asks of an output beyond its policy: that it is still the same kind of artifact, and that its
// bytes are what the policy gives.
#pragma once

#include "driver/gate/side.hpp"

namespace dshc::driver {

/// An objection for each setting whose change gives an artifact with other gaps, which cannot be compared.
std::vector<std::string> changed_settings(const Output& before, const Output& after);

/// Whether the work tree has the output's file, and the base had none or had other bytes. Throws Failure.
bool is_rewritten(const Side& base, const Output& before, const Side& work_tree, const Output& after);

struct OutputVersion {
  const Side& side;
  const ListedOutput& listed;
  const Policy& policy;
};

/// An artifact can widen although its policy does not. This objects if an accepted gap opens something new;
/// and, if `check_bytes` is set, unless each file is what its policy compiles to. Throws Failure and
/// OutOfBudget.
std::vector<std::string> objections_to_artifact(const Context& context, const OutputVersion& before,
                                                const OutputVersion& after, bool check_bytes);

}  // namespace dshc::driver
