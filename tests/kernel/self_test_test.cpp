// The script that `dshc verify -t seatbelt --emit-script` writes for a Mac, run on Linux with `dshc run`
// standing in for sandbox-exec.
#include <doctest/doctest.h>

#include "grammar/support/text.hpp"
#include "tests/kernel/confined.hpp"

namespace test {
namespace {

/// What the self-test of `policy` prints when the sandbox really enforces the policy `enforced`.
std::string self_test_results(const Scratch& scratch, const std::string& policy,
                              const std::string& enforced) {
  const Result emitted = scratch.dshc("verify", policy, {"-t", "seatbelt", "--emit-script"});
  REQUIRE(emitted.status == 0);
  scratch.write("enforced.dsh", enforced + "allow env \"TMPPREFIX\"\n");
  scratch.write("test.sh", with_stand_in(scratch, emitted.out,
                                         R"(defines=
while [ "$1" = -D ]; do case $2 in [A-Z]*) defines="$defines -D $2" ;; esac; shift 2; done
shift 2
exec )" + binary_path("dshc") + " run -q " + (scratch / "enforced.dsh") +
                                             " $defines \"$@\"\n"));
  if (installed("shellcheck")) CHECK(run({"shellcheck", scratch / "test.sh"}).out == "");
  const Result result = run({"sh", scratch / "test.sh"}, scratch.launch());
  REQUIRE(result.status == 0);
  return result.out;
}

/// What `dshc verify` makes of the `results` that a self-test printed.
Result judged(const Scratch& scratch, const std::string& policy, const std::string& results) {
  scratch.write("results.txt", results);
  return scratch.dshc("verify", policy, {"-t", "seatbelt", "--results", scratch / "results.txt"});
}

TEST_CASE("the Seatbelt self-test verifies a sandbox that holds, and no results that cannot be trusted") {
  if (!works_here("run:linux") || !installed("perl")) return;
  const Scratch scratch;
  const std::string agent = read_file(source_path("docs/examples/agent.dsh"));
  const std::string policy = agent + "deny read \"**/*.key\"\n";
  const std::string good = self_test_results(scratch, policy, policy);
  const Result verified = judged(scratch, policy, good);
  CHECK(verified.status == 0);
  CHECK(verified.out.starts_with("verified"));

  const Result weaker = judged(scratch, policy, self_test_results(scratch, policy, agent));
  CHECK(weaker.status == 1);
  CHECK(weaker.out.starts_with("failed"));
  CHECK(has(weaker.out, ".key"));

  const Words lines = dshc::split(good, '\n');
  const auto distrusted = [&](const std::string& of, const std::string& results, const std::string& reason) {
    const Result result = judged(scratch, of, results);
    CHECK(result.status == 1);
    CHECK(result.out.starts_with("inconclusive"));
    CHECK(has(result.out, reason));
  };
  distrusted(agent, good, "another policy");
  distrusted(agent, good.substr(lines.front().size()), "no checks");
  distrusted(policy, "", "no checks");
  distrusted(policy, good.substr(0, good.size() - 200), "cut short");
  distrusted(policy, good.substr(0, good.size() - 10), "how the probe ended");
  distrusted(policy, good.substr(0, good.size() - 2) + "134\n", "status 134");
  distrusted(policy, good + lines.at(3), "repeats a check");
  CHECK(scratch.dshc("verify", policy, {"-t", "seatbelt", "--results", scratch / "none"}).status == 2);
}

TEST_CASE("the Seatbelt self-test probes ports, sockets and exec rules") {
  if (!works_here("run:linux") || !installed("perl") ||
      !available(kernel_abi() >= 10 ? "" : "this kernel lacks Landlock ABI 10"))
    return;
  const Scratch scratch;
  const std::string port = Server().port;
  const std::string policy = kBase + std::string(R"(param DATA
allow read "$DATA", "$TMPDIR", "."
deny exec "**/*.sh"
allow socket "run/a.sock"
setenv X = "$DATA"
)") +
                             "allow connect, listen \"*:" + port + "\"\nallow connect \"udp://*:" + port +
                             "\"\n";
  const Result result = judged(scratch, policy, self_test_results(scratch, policy, policy));
  CHECK(result.status == 0);
}

}  // namespace
}  // namespace test
