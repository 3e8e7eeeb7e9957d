// The safety rules of `verify` and `proxy`: what may not pass for verified, and when nothing is served.
#include "driver/verify/verify.hpp"

#include "driver/launch/proxy.hpp"
#include "tests/driver/machine.hpp"

namespace test {
namespace {

using namespace dshc;
using driver::Status;

/// Has a policy that only lets one tree be read, so that a fake probe can tell what should be allowed.
struct Verifying : Machine {
  Verifying() {
    host.write("policy.dsh",
               "allow read \"$WORKSPACE\"\ndeny read secrets\nallow write, exec, socket, connect, listen, "
               "env none\n");
    const driver::VerifyResult planned = driver::verify(context, {"policy.dsh"});
    for (const auto& check : planned.verification.checks) allowed.push_back(check.probe.allowed);
    runtime.started.clear();
  }

  /// What the probe prints if each access ends as `succeeds` says.
  [[nodiscard]] std::string report(const Started& started,
                                   const std::function<bool(std::size_t)>& succeeds) const {
    const std::string& nonce = started.command.arguments.front();
    std::string text;
    for (std::size_t i = 0; i < allowed.size(); ++i)
      text += nonce + " " + std::to_string(i) + (succeeds(i) ? " 1\n" : " 0\n");
    return text + nonce + " end\n";
  }

  /// The report of a sandbox that does what the policy says, and of a control in which everything works.
  [[nodiscard]] std::string faithful(const Started& started) const {
    return report(started, [&](std::size_t i) { return started.sandbox == "unconfined" || allowed[i]; });
  }

  /// "verified", "failed" or "inconclusive". Requires the status to be yes for the first only.
  std::string outcome(const driver::VerifyRequest& asked = {"policy.dsh"}) {
    using Outcome = probes::Verification::Outcome;
    const driver::VerifyResult result = driver::verify(context, asked);
    const Outcome found = result.verification.outcome;
    REQUIRE(result.status == (found == Outcome::kVerified ? Status::kYes : Status::kNo));
    return found == Outcome::kVerified ? "verified" : found == Outcome::kFailed ? "failed" : "inconclusive";
  }

  /// For each planned probe, whether the policy allows it.
  std::vector<bool> allowed;
};

TEST_CASE_FIXTURE(
    Verifying,
    "verify passes a sandbox that does what the policy says, and shows it none of the user's variables") {
  host.context.environment["MINE"] = "private";
  runtime.play = [&](const Started& started) { return Ending{0, faithful(started)}; };
  CHECK(outcome() == "verified");
  REQUIRE(runtime.started.size() == 2);
  for (const Started& started : runtime.started) CHECK(started.command.environment.count("MINE") == 0);
}

TEST_CASE_FIXTURE(Verifying, "verify does not pass without evidence") {
  std::string wanted = "inconclusive";
  runtime.play = [&](const Started& started) { return Ending{0, faithful(started)}; };
  SUBCASE("the probe prints nothing") {
    runtime.play = [](const Started&) { return Ending{}; };
  }
  SUBCASE("the probe does not end well") {
    runtime.play = [&](const Started& started) { return Ending{1, faithful(started)}; };
  }
  SUBCASE("what the sandbox refuses fails without a sandbox too") {
    runtime.play = [&](const Started& started) {
      return Ending{0, report(started, [&](std::size_t i) { return allowed[i]; })};
    };
  }
  SUBCASE("the decoys cannot be made") { runtime.can_make_decoys = false; }
  SUBCASE("no back end works") { runtime.scripts.clear(); }
  SUBCASE("the back end has a wider gap") {
    runtime.scripts = {{TargetId::kLinux, "", false, {Code::kNestedDeny}}};
  }
  SUBCASE("the policy has an error") { host.write("policy.dsh", kWorkspacePolicy + kFailingAssertion); }
  SUBCASE("the sandbox allows everything") {
    runtime.play = [&](const Started& started) {
      return Ending{0, report(started, [](std::size_t) { return true; })};
    };
    wanted = "failed";
  }
  CHECK(outcome() == wanted);
}

TEST_CASE_FIXTURE(
    Machine, "verify has nothing to say of an unconfined mode, and gives no self-test of a refused policy") {
  host.write("open.dsh", "use \"preset/full-access-lab\"\n");
  CHECK(has(failure_of([&] { driver::verify(context, {"open.dsh"}); }), "there is nothing to verify"));

  const driver::VerifyRequest script{
      .path = "policy.dsh", .sandbox = {TargetId::kSeatbelt}, .emit_script = true};
  CHECK(driver::verify(context, script).script.has_value());
  host.write("policy.dsh", kWorkspacePolicy + "allow connect \"example.com:443\"\n");
  const driver::VerifyResult refused = driver::verify(context, script);
  CHECK(refused.status == Status::kNo);
  CHECK_FALSE(refused.script.has_value());
}

TEST_CASE_FIXTURE(Machine, "proxy serves neither a policy with an error nor an unconfined mode") {
  host.write("bad.dsh", kWorkspacePolicy + kFailingAssertion);
  CHECK(driver::serve_proxy(context, {"bad.dsh"}) == Status::kNo);
  host.write("open.dsh", "use \"preset/full-access-lab\"\n");
  CHECK(has(failure_of([&] { driver::serve_proxy(context, {"open.dsh"}); }), "there is nothing to filter"));
  CHECK(runtime.proxies.empty());

  // A proxy that stops serving has failed too.
  CHECK(failure_of([&] { driver::serve_proxy(context, {"policy.dsh"}); }) ==
        "the proxy can accept no more connections");
  CHECK(said.text.ends_with("listening on 3128\n"));
}

TEST_CASE_FIXTURE(Verifying,
                  "verify believes neither a launcher that runs nothing nor results of another self-test") {
  runtime.play = [&](const Started& started) {
    return Ending{0, started.command.is_probe ? faithful(started) : ""};
  };
  CHECK(outcome({.path = "policy.dsh", .launcher = "true"}) == "inconclusive");
  CHECK(runtime.commands().back() == "unconfined: /bin/sh");

  host.write("results.txt", "dshc-0000-confined end\n");
  CHECK(outcome({.path = "policy.dsh", .sandbox = {TargetId::kSeatbelt}, .results = "results.txt"}) ==
        "inconclusive");
}

TEST_CASE_FIXTURE(Verifying,
                  "verify --live does not pass on the first round alone, nor --strict with a warning") {
  // This probe reports only as many results as the first round has.
  runtime.play = [&](const Started& started) {
    return Ending{0, runtime.started.size() <= 2 ? faithful(started) : ""};
  };
  CHECK(outcome({.path = "policy.dsh", .sandbox = {.live = true}}) == "inconclusive");
  CHECK(runtime.started.size() == 8);

  host.write("policy.dsh", host.text("policy.dsh") + kUnusedSet);
  runtime.play = [&](const Started& started) { return Ending{0, faithful(started)}; };
  CHECK(outcome() == "verified");
  CHECK(outcome({"policy.dsh", {.strict = true}}) == "inconclusive");
}

TEST_CASE_FIXTURE(Machine, "verify refuses a request that mixes its ways of verifying") {
  const std::vector<std::pair<driver::VerifyRequest, std::string>> requests{
      {{.path = "policy.dsh", .sandbox = {TargetId::kBwrap}, .launcher = "x"},
       "takes the place of `--target`"},
      {{.path = "policy.dsh", .launcher = " "}, "the launcher is empty"},
      {{.path = "policy.dsh", .sandbox = {.live = true}, .launcher = "x"},
       "`--live` is for dshc's own sandbox"},
      {{.path = "policy.dsh", .emit_script = true}, "a self-test is for"},
      {{.path = "policy.dsh", .sandbox = {TargetId::kWindows}}, "cannot start target `windows` itself"},
      {{.path = "policy.dsh", .sandbox = {TargetId::kWindows}, .emit_script = true, .results = "x"},
       "`--results` judges"},
      {{.path = "policy.dsh", .sandbox = {TargetId::kSrt}}, "commands cannot be run on target `srt`"},
  };
  for (const auto& each : requests)
    CHECK(has(failure_of([&] { driver::verify(context, each.first); }), each.second));
  CHECK(runtime.commands() == Words{});
}

TEST_CASE_FIXTURE(Machine, "proxy warns of an upstream, and does not forward to itself") {
  host.write("policy.dsh", kWorkspacePolicy + "secret value \"decoy-[0-9]{8}\"\n" + kUnusedSet);
  CHECK(driver::serve_proxy(context, {"policy.dsh", {.strict = true}}) == Status::kNo);

  runtime.has_upstream = true;
  runtime.serve = [&] { runtime.proxies.back().record({"decoy-12345678.example.com:443"}); };
  CHECK(has(failure_of([&] { driver::serve_proxy(context, {"policy.dsh"}); }), "no more connections"));
  CHECK(has(said.text, "warning[upstream-proxy]"));
  CHECK(has(said.text, "refused [removed].example.com:443"));

  runtime.is_own_upstream = true;
  CHECK(failure_of([&] { driver::serve_proxy(context, {"policy.dsh"}); }) ==
        "the proxy variables name this proxy itself");
}

}  // namespace
}  // namespace test
