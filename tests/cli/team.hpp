// A team's project, in which tests run shell scripts.
#pragma once

#include "tests/support/scratch.hpp"

namespace test {

/// A project in `ws`, with dshc and the integrations on PATH. It has a policy, a module and a dshc.yaml.
struct Team {
  Scratch scratch;
  Launch launch = scratch.launch();

  Team();

  /// Runs a bash script in the project. Its standard error goes to `out` too.
  [[nodiscard]] Result shell(const std::string& script) const;
  /// Runs a script that must succeed for the test to go on.
  void must(const std::string& script) const;
};

}  // namespace test
