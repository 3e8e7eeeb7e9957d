// The proxy, the private network and the status stream, with real clients. The tests themselves are the
// Python files beside this.
#include <doctest/doctest.h>

#include "tests/kernel/confined.hpp"

namespace test {
namespace {

void run_in_testbed(const std::string& script, int tests) {
  for (const char* program :
       {"curl", "git", "node", "openssl", "ip", "unshare", "pgrep", "/usr/bin/python3"}) {
    if (!installed(program)) return;
  }
  if (!available(run({"unshare", "-rnm", "true"}).status == 0 ? "" : "unshare may not make namespaces here"))
    return;
  on({"run:linux"}, [&](const std::string& /*target*/, const Scratch& scratch, User user) {
    for (const std::string& file :
         Words{"tests/kernel/" + script, "tests/kernel/testbed.py", "docs/examples/engagement.dsh",
               "docs/schemas/status.json", "docs/schemas/learn.json", "tests/kernel/terminal.py"})
      scratch.write(file.substr(file.rfind('/') + 1), read_file(source_path(file)));
    Launch launch = scratch.launch(user);
    launch.environment.insert({{"DSHC", scratch.install("dshc")},
                               {"PROBER", scratch.install("tests/dshc_prober")},
                               {"PATH", "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"}});
    scratch.give_to(user);
    const Result result = run({"/usr/bin/python3", "-B", scratch / script}, launch);
    // The report of unittest is long, and all of it is needed to see which test failed.
    CHECK_MESSAGE(result.status == 0, script, " reports:\n", result.err);
    CHECK(has(result.err, "Ran " + std::to_string(tests) + " tests"));
  });
}

TEST_CASE("the proxy, in a network of the test's own") { run_in_testbed("network.py", 19); }
TEST_CASE("clients that know no proxy, in a network of the test's own") {
  run_in_testbed("transparent.py", 14);
}
TEST_CASE("credentials, in a network of the test's own") { run_in_testbed("credentials.py", 20); }
TEST_CASE("what a harness is told, and the time limit") { run_in_testbed("status.py", 11); }
TEST_CASE("learning the rules that a command lacks") { run_in_testbed("learn.py", 23); }

}  // namespace
}  // namespace test
