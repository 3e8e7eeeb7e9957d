// The safety rules of `learn`, and what it proposes. tests/kernel/learn.py has it on the real kernel.
#include "compiler/checks/check.hpp"
#include "compiler/sets/solver.hpp"
#include "driver/learning/volatile_names.hpp"
#include "tests/driver/learner.hpp"

namespace test {
namespace {

using dshc::runtime::Use;

Words reasons_in(const dshc::driver::Sample<dshc::driver::Withheld>& list) {
  Words reasons;
  for (const auto& [access, reason] : list.first) reasons.push_back(access.subject + ": " + reason);
  return reasons;
}

TEST_CASE_FIXTURE(Learner, "learn: only the layer can be written beyond the policy") {
  host.directory("/opt/tool");
  learn();
  const Started& started = runtime.started.at(0);
  CHECK(started.writable.contains("/home/u/.cache/tool"));
  CHECK(started.readable.contains("/opt/tool"));
  CHECK_FALSE(started.readable.contains("/home/u/.ssh/id_rsa"));
  CHECK_FALSE(started.writable.contains("/home/u/.bashrc"));
  const auto beneath = [](const Words& paths) { return dshc::beneath_any({paths.begin(), paths.end()}); };
  CHECK(started.layer.value().written_through == Words{"/home/u/ws", "/tmp/private"});
  CHECK(dshc::is_subset(started.writable, beneath(started.layer->trees) | dshc::Set::beneath("/dev")));
}

TEST_CASE_FIXTURE(Learner, "learn: a back end without a layer gets the policy's own files") {
  runtime.scripts.front().has_layer = false;
  reads("/home/u/.toolrc");
  CHECK(learn() == Words{R"(allow read "~/.toolrc")"});
  CHECK_FALSE(runtime.started.at(0).readable.contains("/home/u/.toolrc"));
  CHECK_FALSE(runtime.started.at(0).writable.contains("/home/u/.toolrc"));
  CHECK(has(said.text, "from refusals alone"));
  CHECK(result.doubts.size() == 1);
}

TEST_CASE_FIXTURE(Learner, "learn: nothing is run without a sandbox, or under a policy that fails a check") {
  SUBCASE("no back end") {
    for (BackendScript& script : runtime.scripts) script.problem = "it is broken";
    CHECK(has(failure_of([&] { learn(); }), "no back end works here"));
  }
  SUBCASE("a failing assertion") {
    host.write("policy.dsh", kWorkspacePolicy + kFailingAssertion);
    CHECK(has(failure_of([&] { learn(); }), "the policy is refused"));
  }
  CHECK(runtime.started.empty());
}

TEST_CASE_FIXTURE(Learner, "learn: a sandbox that does not watch teaches by its refusals, and says so") {
  runtime.attempts.reset();
  host.write("/opt/tool/conf", "");
  runtime.denials = {{dshc::Axis::kRead, "/opt/tool/conf"}};
  CHECK(learn() == Words{R"(allow read "/opt/tool/conf")"});
  CHECK(has(result.doubts.at(0), "cannot be watched"));
}

TEST_CASE_FIXTURE(Learner, "learn: a cloud's metadata and a container daemon are never opened") {
  lesson.run.assumes_yes = true;
  runtime.play = [](const Started& started) {
    const auto passes = [&](const std::string& endpoint) {
      const bool passed = started.proxy.consent({endpoint}, [](bool /*is_paused*/) {});
      started.proxy.record({endpoint, passed});
      return passed;
    };
    CHECK(passes("Example.com.:443"));
    CHECK_FALSE(passes("169.254.169.254:80"));
    CHECK_FALSE(passes("127.0.0.1:2375"));
    CHECK(started.proxy.consent({"alias.test:80"}, [](bool /*is_paused*/) {}));
    CHECK_FALSE(started.proxy.record({"alias.test:80", true, false, {"169.254.169.254:80"}}));
    return Ending{};
  };
  CHECK(has(learn().at(0), "https://example.com"));
  CHECK_FALSE(has(host.text("policy.dsh"), "169"));
  CHECK(result.leftovers.forbidden.count == 2);
}

TEST_CASE_FIXTURE(Learner, "learn: a policy that changes during the run is left alone") {
  reads("/home/u/.toolrc");
  runtime.play = [&](const Started& /*started*/) {
    host.write("policy.dsh", kWorkspacePolicy + "# edited\n");
    return Ending{};
  };
  CHECK(has(failure_of([&] { learn(); }), "has changed"));
  CHECK(host.text("policy.dsh") == kWorkspacePolicy + "# edited\n");
}

TEST_CASE_FIXTURE(Learner, "learn: no rule is taken if the checks cannot pass, even for another reason") {
  host.write("shared.dsh", "");
  host.write("policy.dsh", kWorkspacePolicy + "use \"shared.dsh\"\n");
  reads("/home/u/.toolrc");
  runtime.play = [&](const Started& /*started*/) {
    host.write("shared.dsh", kFailingAssertion);
    return Ending{};
  };
  CHECK(learn().empty());
  CHECK(reasons_in(result.leftovers.left_out) ==
        Words{"~/.toolrc: a rule for it would give `assertion-failed`"});
}

TEST_CASE_FIXTURE(Learner, "learn: a record that is cut short is said to be") {
  runtime.attempts.emplace(dshc::runtime::AttemptLog::entry_for({"/usr/bin", Use::kRead}) +
                           dshc::runtime::AttemptLog::overflow_entry());
  runtime.play = [](const Started& started) {
    for (unsigned port = 1; port <= 1001; ++port)
      started.proxy.record({"169.254.0.1:" + std::to_string(port)});
    return Ending{};
  };
  learn();
  CHECK(result.doubts ==
        Words{"it tried more files than could be recorded", "it tried more hosts than could be recorded"});
}

TEST_CASE_FIXTURE(Learner, "learn: rules are for the watched mode, and those that it escalates to") {
  const std::string modes =
      "mode look\nmode work\nmode more { allow read \"/srv\" }\nescalate work -> more\n";
  host.write("policy.dsh", kWorkspacePolicy + modes);
  lesson.choices.mode = "work";
  reads("/home/u/.gitconfig");
  learn();
  CHECK(host.text("policy.dsh") ==
        kWorkspacePolicy + modes +
            "\n# Learned from a run of make.\nwhen mode work, more {\n  allow read \"~/.gitconfig\"\n}\n");
}

TEST_CASE_FIXTURE(Learner, "learn: a mode that allows it already is pointed out") {
  host.write("policy.dsh", "use \"std/modes\"\nallow connect, listen none\n");
  tries(Use::kCreate, "/home/u/ws/out");
  learn();
  CHECK(has(host.text("policy.dsh"), "when mode read-only, workspace-write {"));
  CHECK(result.leftovers.wider_modes == std::set<std::string>{"workspace-write"});
}

TEST_CASE_FIXTURE(Learner, "learn: a glob takes in none of the user's files, and no stable name") {
  for (const char* path :
       {"/home/u/notes/20240101.txt", "/home/u/.tool/deadbeef01", "/home/u/.other/log-12345"})
    reads(path);
  host.write("/home/u/.tool/token", "");
  CHECK(learn() == Words{R"(allow read "~/.other/log-*")", R"(allow read "~/.tool/deadbeef01")",
                         R"(allow read "~/notes/20240101.txt")"});
}

TEST_CASE_FIXTURE(Learner, "learn: another project keeps its environment files and its repository") {
  host.write("/home/u/src/other/.git/config", "");
  reads("/home/u/src/other/.env");
  tries(Use::kChange, "/home/u/src/other/.git/config");
  tries(Use::kCreate, "/home/u/src/other/new");
  CHECK(learn() == Words{R"(allow write "~/src/other" except "~/src/other/.env", "~/src/other/.git")"});
  CHECK(result.leftovers.left_out.count == 2);
}

TEST_CASE_FIXTURE(Learner, "learn: a rule that fails a check gives way to narrower ones") {
  host.directory("/home/u/data/documents");
  host.link("/home/u/Documents", "data/documents");
  for (const char* name : {"a", "b", "c", "d"}) reads(std::string("/home/u/data/") + name);
  CHECK(learn().size() == 4);
}

TEST_CASE_FIXTURE(Learner, "learn: the rule for a linked worktree's repository is not called redundant") {
  host.write("policy.dsh", kWorkspacePolicy + "allow write \"$GIT_DIR\"\n");
  dshc::Diagnostics findings;
  dshc::check_policy(*dshc::driver::PolicyLoader(host).load("policy.dsh").policy, {}, findings);
  CHECK(findings.empty());
}

TEST_CASE_FIXTURE(Learner, "learn: a parameter comes before this machine's path") {
  host.write("policy.dsh", kWorkspacePolicy + "param SDK from env\nallow read \"$SDK/lib\"\n");
  host.context.environment["SDK"] = "/opt/sdk";
  reads("/opt/sdk/include/a.h");
  CHECK(learn() == Words{R"(allow read "$SDK/include/a.h")"});
}

TEST_CASE_FIXTURE(Learner, "learn: a directory is granted less what an assertion rules out") {
  host.write("policy.dsh", kWorkspacePolicy + "assert deny read \"~/.tool/private\"\n");
  for (const char* name : {"a", "b", "c", "d"}) reads(std::string("/home/u/.tool/") + name);
  CHECK(learn() == Words{R"(allow read "~/.tool" except "~/.tool/private")"});
}

TEST_CASE_FIXTURE(
    Learner, "learn: a module is not proposed if it exposes a secret, or on a rule that names no program") {
  reads("/etc/ssh/ssh_config");
  reads("/etc/debian_version");
  CHECK(learn() == Words{R"(allow read "/etc/debian_version")", R"(allow read "/etc/ssh/ssh_config")"});
}

TEST_CASE_FIXTURE(Learner, "learn: some accesses get no rule, and a reason") {
  host.device("/dev/sda");
  tries(Use::kRead, "/dev/sda");
  for (const char* path : {"/etc/tool.conf", "/home/u/.bashrc.new", "/home/u/.npm/_cacache/x",
                           "/home/u/.npm/other", "/opt/tool/__pycache__/x.pyc"})
    tries(Use::kCreate, path);
  CHECK(learn() == Words{R"(use "std/tools/node")"});
  CHECK(reasons_in(result.leftovers.left_out) ==
        Words{"/etc/tool.conf: the host runs the system's files, or obeys them",
              "~/.bashrc.new: it would only replace a file that may not be written",
              "~/.npm/other: `std/tools/node` allows what the program needs there",
              "/dev/sda: a device can lead around the sandbox"});
}

TEST_CASE_FIXTURE(Learner, "learn: a credential in a file's name is neither written nor shown") {
  const std::string token = "ghp_" + std::string(36, 'x');
  reads("/home/u/." + token);
  CHECK(learn().empty());
  CHECK(reasons_in(result.leftovers.left_out) ==
        Words{"~/.[removed]: a rule for it would give `literal-credential`"});
}

TEST_CASE("learn: the parts of a name that change from run to run") {
  using dshc::driver::NameAge;
  const auto glob = [](const char* name, NameAge age) {
    const auto segment = dshc::driver::generalised_name(name, age);
    return segment ? segment->spelling() : name;
  };
  for (const char* name :
       {"python3.11", "gtk-3.0", "v20.1.0", "JetBrains", "README", "http-v2", ".m2", "sqlite3"})
    CHECK(glob(name, NameAge::kNew) == name);
  CHECK(glob("tool.17.lock", NameAge::kNew) == "tool.*.lock");
  CHECK(glob("tmp.aB3dE9", NameAge::kNew) == "tmp.*");
  CHECK(glob("2026-12-31T06_20_19_123Z-debug-0.log", NameAge::kNew) == "*.log");
  CHECK(glob("report-2024.csv", NameAge::kOld) == "report-2024.csv");
  CHECK(glob("s-123e4567-e89b-12d3-a456-426614174000.json", NameAge::kOld) == "s-*.json");
}

TEST_CASE_FIXTURE(Learner, "learn: with --strict, a warning keeps the command from starting") {
  std::string wanted;
  SUBCASE("a gap") {
    runtime.scripts = {{.id = dshc::TargetId::kLinux, .gaps = {dshc::Code::kLatePath}}};
    wanted = "[late-path]";
  }
  SUBCASE("a key in an agent's settings") {
    host.context.environment["ANTHROPIC_API_KEY"] = "decoy-Key0123456789abcdefghij";
    host.write("policy.dsh", kWorkspacePolicy +
                                 "use \"std/agents/claude-code\"\nallow connect \"https://api.test\"\n"
                                 "credential ANTHROPIC_API_KEY for \"https://api.test\"\n");
    host.write("/home/u/.claude.json", R"({"env": {"DB_PASSWORD": "0123456789"}})");
    wanted = "[key-in-settings]";
  }
  lesson.choices.strict = true;
  CHECK(has(failure_of([&] { learn(); }), "the policy is refused"));
  CHECK_MESSAGE(has(said.text, wanted), said.text);
  CHECK(runtime.commands() == Words{});

  lesson.choices.strict = false;
  learn();
  CHECK(runtime.commands() == Words{"linux: make"});
}

}  // namespace
}  // namespace test
