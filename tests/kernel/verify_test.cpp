// `dshc verify`. A run in which no probe failed is not always "verified": if probes are missing, or the
// report cannot be trusted, the verdict must be "inconclusive".
#include <doctest/doctest.h>

#include <filesystem>

#include "tests/kernel/confined.hpp"

namespace test {
namespace {

std::string agent() { return read_file(source_path("docs/examples/agent.dsh")); }

/// Runs `dshc verify` and returns its report, whatever the verdict. Checks that the status fits the verdict.
json verified(const Scratch& scratch, const std::string& policy, const Words& options, User user = {}) {
  scratch.write("policy.dsh", policy);
  const std::string binary = scratch.install("dshc");
  const Launch launch = scratch.launch(user);
  scratch.give_to(user);
  const Result result = run(Words{binary, "verify", "../policy.dsh", "--format", "json"} + options, launch);
  REQUIRE_FALSE(result.out.empty());
  json report = json::parse(result.out);
  CHECK(result.status == (report["verdict"] == "verified" ? 0 : 1));
  return report;
}

/// The reasons that a report gives for its verdict, and its checks whose outcome went against the policy.
std::string complaints(const json& report) {
  std::string text = report["reasons"].dump();
  for (const json& check : report["checks"])
    text += check["passed"] || check["observed"] == "unreported" ? "" : check.dump();
  return text;
}

/// A value for --launcher that enforces the very policy that is being verified.
std::string own_launcher(const Scratch& scratch) {
  return scratch / "bin/dshc run " + (scratch / "policy.dsh -q --");
}

TEST_CASE("each back end is verified on every axis, and no real file is touched") {
  on({"run:linux", "run:bwrap", "run:landlock"},
     [](const std::string& target, const Scratch& scratch, User user) {
       const json report = verified(scratch, agent(), {"-t", target.substr(4)}, user);
       CHECK_MESSAGE(report["verdict"] == "verified", complaints(report));
       CHECK(report["planned"] >= 30);
       CHECK(report["planned"] == report["ran"]);
       CHECK(report["ran"] == report["passed"]);
       for (const char* axis : {"read", "write", "exec", "socket", "connect", "listen", "env"})
         CHECK(has(report["checks"].dump(), "\"axis\":\"" + std::string(axis)));
       CHECK(has(report["unprobed"].dump(), "read /usr"));
       for (const char* real : {"ws", "home", "tmp"})
         CHECK_MESSAGE(std::filesystem::is_empty(scratch / real), real);
     });
}

TEST_CASE("presets, ports, sockets, exec rules and parameters are verified") {
  if (!works_here("run:linux") || !available(kernel_abi() >= 10 ? "" : "this kernel lacks Landlock ABI 10"))
    return;
  const std::string port = Server().port;
  for (const std::string& policy : Words{"use \"preset/coding-agent\"", "use \"preset/scoped-pentest\"",
                                         "use \"std/modes\"\nallow connect, listen any",
                                         std::string(kBase) +
                                             "param DATA\nallow read \"$DATA\", \".\"\ndeny exec "
                                             "\"**/*.sh\"\nallow socket \"~/run/a.sock\"\n"
                                             "setenv X = \"$DATA\"\nallow connect, listen \"*:" +
                                             port + "\"\nallow connect \"udp://*:" + port + "\""}) {
    const json report = verified(Scratch(), policy, {});
    CHECK_MESSAGE(report["verdict"] == "verified", policy, complaints(report));
  }
}

TEST_CASE("a launcher is held to the policy, and a lowering with one deny removed is caught") {
  if (!works_here("run:linux")) return;
  const Scratch scratch;
  const std::string policy = agent() + "deny read \"**/*.key\"\n";
  CHECK(verified(scratch, policy, {"--launcher", own_launcher(scratch)})["verdict"] == "verified");
  scratch.write("weaker.dsh", agent());
  const json weaker =
      verified(scratch, policy, {"--launcher", scratch / "bin/dshc run " + (scratch / "weaker.dsh -q --")});
  CHECK(weaker["verdict"] == "failed");
  CHECK(has(complaints(weaker), "$WORKSPACE/.key"));
  scratch.write("wider.dsh", kBase + std::string("allow write \".\", \"~/.bashrc\""));
  CHECK(verified(scratch, kBase + std::string("allow write \".\""),
                 {"--launcher", scratch / "bin/dshc run " + (scratch / "wider.dsh -q --")})["verdict"] ==
        "failed");
  CHECK(verified(scratch, policy, {"--launcher", "env"})["verdict"] == "failed");
}

TEST_CASE("a report that cannot be trusted is never a pass") {
  if (!works_here("run:linux")) return;
  const Scratch scratch;
  const std::string good = own_launcher(scratch) + " \"$@\"";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"true", "no checks"},
      {"echo verified", "no checks"},
      {"echo \"$3 end\"", "no checks"},
      {"no-such-launcher", "status 127"},
      {"ulimit -f 0; " + good, "no checks"},
      {good + " >/dev/full", "no checks"},
      {good + " | head -n 20", "cut short"},
      {good + " | sed '$d'", "cut short"},
      {good + " | sed 3p", "repeats a check"},
      {good + " | sed '3s/.$/maybe/'", "malformed"},
      {good + "; exit 3", "status 3"},
      {good + "; sleep 60", "timed out"},
  };
  for (const auto& each : cases) {
    scratch.write("launcher.sh", each.first);
    const json report = verified(scratch, agent(),
                                 {"--launcher", "sh " + (scratch / "launcher.sh"), "--timeout",
                                  has(each.first, "sleep") ? "2" : "60"});
    INFO(each.first, ": ", complaints(report));
    CHECK(report["verdict"] == "inconclusive");
    CHECK(has(report["reasons"].dump(), each.second));
  }
  CHECK(run({"sh", "-c", "(ulimit -f 0; \"$0\" verify ../policy.dsh) | cat", binary_path("dshc")},
            scratch.launch())
            .out.starts_with("inconclusive"));
}

TEST_CASE("a policy with nothing to succeed, a refused one and one with an accepted hole are not verified") {
  if (!works_here("run:linux")) return;
  const Scratch scratch;
  CHECK(has(complaints(verified(scratch, "allow read, write, exec, socket, connect, listen, env none", {})),
            "no probe is one that the policy allows"));
  CHECK(verified(scratch, "allow read any", {})["planned"] == 0);
  CHECK(verified(scratch, agent() + "allow connect \"example.com\"", {"-t", "landlock"})["verdict"] ==
        "inconclusive");
  CHECK(verified(scratch, agent() + "accept nested-deny because \"x\"", {"-t", "landlock"})["verdict"] ==
        "failed");
}

}  // namespace
}  // namespace test
