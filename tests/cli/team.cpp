#include "tests/cli/team.hpp"

#include <doctest/doctest.h>

namespace test {

Team::Team() {
  launch.environment.insert({{"PATH", binary_path(":") + source_path("integrations:/usr/bin:/bin")},
                             {"SOURCE", source_path("")},
                             {"BUILD", binary_path("")},
                             {"LANG", "C.UTF-8"}});
  scratch.write("home/.gitconfig",
                "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n");
  scratch.write("ws/rules.dsh", "allow read \"src\"\n");
  scratch.write("ws/policy.dsh",
                "use \"rules.dsh\"\nuse \"std/system\"\nallow socket, connect, listen, env, write none\n"
                "deny read \"**/.env*\"\n");
  scratch.write("ws/dshc.yaml",
                "policies:\n  - source: policy.dsh\n    outputs: [{target: seatbelt, path: p.sb}]\n");
}

Result Team::shell(const std::string& script) const {
  return run({"bash", "-ec", "exec 2>&1\n" + script}, launch);
}

void Team::must(const std::string& script) const {
  const Result result = shell(script);
  REQUIRE(result.status == 0);
}

}  // namespace test
