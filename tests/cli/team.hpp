// A team's git repository, in which tests run shell scripts.
#pragma once

#include "tests/support/scratch.hpp"

namespace test {

/// A repository in `ws`, with dshc and the integrations on PATH. It has a policy, a module and a dshc.yaml.
struct Team {
  Scratch scratch;
  Launch launch = scratch.launch();

  Team();

  /// Runs a bash script in the repository. Its standard error goes to `out` too.
  [[nodiscard]] Result shell(const std::string& script) const;
  /// Runs a script that must succeed for the test to go on.
  void must(const std::string& script) const;
};

}  // namespace test
