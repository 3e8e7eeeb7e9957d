// The safety rules of `run`: what must hold before a command starts, and what may not happen after it has.
#include "compiler/items/glob.hpp"
#include "tests/driver/machine.hpp"

namespace test {
namespace {

using namespace dshc;

constexpr const char* kNotRunRefused = "not run: the policy is refused, so the command was not run";

TEST_CASE_FIXTURE(Machine, "run starts the command on the strongest back end, and returns its status") {
  runtime.play = [](const Started&) { return Ending{7}; };
  CHECK(run() == "status 7");
  CHECK(runtime.commands() == Words{"linux: make"});
  CHECK(said.text == "");
}

TEST_CASE_FIXTURE(Machine, "run sets up no sandbox for a policy with an error") {
  SUBCASE("that does not resolve") {
    host.write("policy.dsh", kWorkspacePolicy + "alow read \"/opt\"\n");
    CHECK(run() == "not run: the policy has errors, so the command was not run");
    CHECK(has(said.text, "[unknown-word]"));
  }
  SUBCASE("in its text") {
    host.write("policy.dsh", kWorkspacePolicy + kFailingAssertion);
    CHECK(run() == kNotRunRefused);
    CHECK(has(said.text, "[assertion-failed]"));
  }
  SUBCASE("that shows only with the machine's values") {
    host.write("policy.dsh", kWorkspacePolicy + "assert deny write \"/srv\"\n");
    host.directory("/srv/app/.git");
    host.context.directory = "/srv/app";
    request.policy = "/home/u/ws/policy.dsh";
    CHECK(run() == kNotRunRefused);
    CHECK(has(said.text, "[assertion-failed]"));
  }
  SUBCASE("that shows only on the machine's files") {
    host.write("policy.dsh", kWorkspacePolicy + "allow read \"/opt/tools\"\nassert deny read \"/srv\"\n");
    host.directory("/srv/tools");
    host.link("/opt/tools", "/srv/tools");
    CHECK(run() == kNotRunRefused);
    CHECK(has(said.text, "[assertion-failed]"));
  }
  SUBCASE("that exceeds its ceiling") {
    host.write("/etc/ceiling.dsh", kWorkspacePolicy);
    host.write("policy.dsh", kWorkspacePolicy + "ceiling \"/etc/ceiling.dsh\"\nallow read \"/opt\"\n");
    CHECK(run() == kNotRunRefused);
    CHECK(has(said.text, "[ceiling-exceeded]"));
  }
  SUBCASE("whose analysis runs out of budget") {
    const std::string run_of(20, '?');
    host.write("policy.dsh", kWorkspacePolicy + "allow read \"/opt/**/*[ab]" + run_of +
                                 "\"\nassert deny read \"/opt\" except \"/opt/**/*a" + run_of +
                                 "\", \"/opt/**/*b" + run_of + "\"\n");
    CHECK(run() == kNotRunRefused);
    CHECK(has(said.text, "[analysis-limit]"));
  }
  CHECK(runtime.prepared == Words{});
  CHECK(runtime.commands() == Words{});
}

TEST_CASE_FIXTURE(Machine, "run --strict refuses a warning, and a gap that is only a warning") {
  SUBCASE("of the policy") { host.write("policy.dsh", kWorkspacePolicy + kUnusedSet); }
  SUBCASE("of the back end") { runtime.scripts.front().gaps = {Code::kLatePath}; }
  CHECK(run() == "status 0");
  request.choices.strict = true;
  CHECK(run() == kNotRunRefused);
  CHECK(runtime.commands().size() == 1);
}

TEST_CASE_FIXTURE(Machine, "run makes nothing and asks nobody until the policy has passed its checks") {
  host.write("policy.dsh",
             "use \"std/modes\"\nallow connect, listen none\ncreate \"~/made\"\n" + kFailingAssertion);
  request.audit = "/home/u/audit.jsonl";
  request.escalation = {"workspace-write", "to build"};
  CHECK(run() == kNotRunRefused);
  CHECK_FALSE(host.exists("/home/u/made"));
  CHECK_FALSE(host.exists("/home/u/audit.jsonl"));
  CHECK(runtime.prompts == Words{});
}

TEST_CASE_FIXTURE(Machine, "run is unconfined only if that is the policy's default mode") {
  host.write("policy.dsh", "use \"std/modes\"\nallow connect, listen none\n");
  request.choices.mode = "danger-full-access";
  CHECK(run() == "not run: mode `danger-full-access` is unconfined, and `--mode` cannot choose it");
  CHECK(runtime.commands() == Words{});

  host.write("policy.dsh", "use \"preset/full-access-lab\"\n");
  request.choices.mode.reset();
  CHECK(run() == "status 0");
  CHECK(runtime.commands() == Words{"unconfined: make"});

  host.write("policy.dsh", "use \"preset/full-access-lab\"\nassert deny env \"PATH\"\n");
  CHECK(run() == kNotRunRefused);
  CHECK(runtime.commands().size() == 1);
}

TEST_CASE_FIXTURE(Machine, "run passes over a back end that does not work, and says so with the gaps") {
  const bool fails_late = true;
  runtime.scripts = {{TargetId::kLinux, "no namespaces", fails_late},
                     {TargetId::kBwrap, "no namespaces"},
                     {TargetId::kLandlock, "", false, {Code::kMetadata}}};
  CHECK(run() == "status 0");
  CHECK(runtime.commands() == Words{"landlock: make"});
  CHECK(has(said.text, "[metadata]"));
  CHECK(has(said.text, "these are the gaps of Landlock alone, since no namespaces"));
}

TEST_CASE_FIXTURE(Machine, "run never falls back to no sandbox") {
  SUBCASE("when no back end works") {
    for (BackendScript& script : runtime.scripts) script.problem = "broken";
    CHECK(run() == "not run: no back end works here; linux: broken; bwrap: broken; landlock: broken");
  }
  SUBCASE("when there are no back ends") {
    runtime.scripts.clear();
    CHECK(has(run(), "not run: no back end works here"));
  }
  SUBCASE("when the chosen back end does not work, though another would") {
    runtime.scripts[1].problem = "broken";
    request.sandbox.target = TargetId::kBwrap;
    CHECK(run() == "not run: no back end works here; bwrap: broken");
  }
  SUBCASE("when the system has no runtime") {
    context.runtime = nullptr;
    CHECK(run() == "not run: `run` works on Linux and macOS only");
  }
  CHECK(runtime.commands() == Words{});
}

TEST_CASE_FIXTURE(Machine, "run uses a back end with a wider gap only if the policy accepts the gap there") {
  runtime.scripts = {{TargetId::kLinux, "", false, {Code::kNestedDeny}},
                     {TargetId::kLandlock, "", false, {Code::kNestedDeny}}};
  CHECK(run() == kNotRunRefused);
  CHECK(has(said.text, "[nested-deny]"));
  CHECK(runtime.commands() == Words{});

  host.write("policy.dsh", kWorkspacePolicy + "accept nested-deny on landlock because \"a test\"\n");
  CHECK(run() == "status 0");
  CHECK(runtime.commands() == Words{"landlock: make"});
}

TEST_CASE_FIXTURE(Machine, "a quiet run hides only the gaps that deny more than the policy") {
  runtime.scripts.front().gaps = {Code::kLatePath, Code::kMissingPath};
  request.choices.quiet = true;
  CHECK(run() == "status 0");
  CHECK(has(said.text, "[late-path]"));
  CHECK_FALSE(has(said.text, "[missing-path]"));
}

TEST_CASE_FIXTURE(Machine,
                  "the command cannot write the policy, a file that it uses, its ceiling or the audit log") {
  host.write("part.dsh", "deny read \"/opt\"\n");
  host.write("ceiling.dsh", kWorkspacePolicy);
  host.write("policy.dsh", kWorkspacePolicy + "use \"part.dsh\"\nceiling \"ceiling.dsh\"\n");
  request.audit = "audit.jsonl";
  runtime.play = [](const Started& started) {
    CHECK(started.writable.contains("/home/u/ws/main.c"));
    for (const std::string name : {"policy.dsh", "part.dsh", "ceiling.dsh", "audit.jsonl"})
      CHECK_MESSAGE(!started.writable.contains("/home/u/ws/" + name), name, " can be written");
    return Ending{};
  };
  CHECK(run() == "status 0");
}

TEST_CASE_FIXTURE(Machine, "run follows no link that an earlier command could have planted") {
  host.directory("/srv/elsewhere");
  host.link("planted", "/srv/elsewhere");
  SUBCASE("to the policy") {
    host.write("/srv/elsewhere/policy.dsh", kWorkspacePolicy);
    request.policy = "planted/policy.dsh";
    CHECK(has(run(), "leads through a link that the command could replace with a policy of its own"));
  }
  SUBCASE("to a directory to create") {
    host.write("policy.dsh", kWorkspacePolicy + "create \"planted/made\"\n");
    CHECK(has(run(), "leads through a link that the sandbox can replace, so it is not created"));
  }
  SUBCASE("to the audit log") {
    request.audit = "planted/made";
    CHECK(has(run(), "it is reached through a link that the sandbox can replace"));
  }
  CHECK_FALSE(host.exists("/srv/elsewhere/made"));
  CHECK(runtime.commands() == Words{});
}

TEST_CASE_FIXTURE(Machine, "run makes the directories to create before the sandbox is planned") {
  host.write("policy.dsh", kWorkspacePolicy + "create \"~/.cache/tool\"\nallow write \"~/.cache/tool\"\n");
  CHECK(run() == "status 0");
  CHECK(host.exists("/home/u/.cache/tool"));
}

TEST_CASE_FIXTURE(Machine, "run refuses a standard stream that is a directory") {
  runtime.stream_on_directory = 0;
  CHECK(has(run(), "not run: descriptor 0 is a directory"));
}

TEST_CASE_FIXTURE(Machine, "run refuses a value for no parameter, and a parameter with no value") {
  request.choices.values = {{"WORKSPCE", "/srv"}};
  CHECK(run() == "not run: the policy has no parameter `WORKSPCE`");

  // The home directory is never taken for the workspace, since that would make all of it writable.
  request.choices.values.clear();
  request.policy = "ws/policy.dsh";
  host.context.directory = "/home/u";
  CHECK(has(run(), "not run: `$WORKSPACE` has no value"));
}

TEST_CASE_FIXTURE(Machine,
                  "the command gets only the variables that the policy passes, and a private TMPDIR") {
  host.write("policy.dsh", kWorkspacePolicy + "secret value \"decoy-[0-9]{8}\"\n");
  host.context.environment.insert({{"UNLISTED", "1"}, {"LANG", "C"}, {"TZ", "decoy-12345678"}});
  runtime.play = [&](const Started& started) {
    CHECK(started.writable.contains("/tmp/private/file"));
    CHECK_FALSE(started.writable.contains("/tmp/file"));
    return Ending{};
  };
  REQUIRE(run() == "status 0");
  Words variables;
  for (const auto& [name, value] : runtime.started.front().command.environment)
    variables.push_back(name + "=" + value);
  CHECK(variables == Words{"HOME=/home/u", "LANG=C", "PATH=/usr/bin", "TMPDIR=/tmp/private"});
  CHECK_FALSE(host.exists("/tmp/private"));
}

TEST_CASE_FIXTURE(Machine, "setenv beats the proxy's variables") {
  host.write("policy.dsh", kWorkspacePolicy + "setenv https_proxy = \"mine\"\n");
  runtime.ports.proxy = 4000;
  REQUIRE(run() == "status 0");
  const Started& started = runtime.started.front();
  CHECK(has(started.command.environment.at("http_proxy"), ":4000"));
  CHECK(started.command.environment.at("https_proxy") == "mine");
}

TEST_CASE_FIXTURE(Machine, "what the audit log cannot record does not happen") {
  request.audit = "/home/u/audit.jsonl";
  SUBCASE("a start") {
    runtime.unloggable_event = "start";
    CHECK(has(run(), "not run: cannot write the audit log"));
    CHECK(runtime.commands() == Words{});
  }
  SUBCASE("a connection") {
    runtime.play = [&](const Started& started) {
      CHECK(started.proxy.record({"example.com:443", true}));
      runtime.unloggable_event = "connect";
      CHECK_FALSE(started.proxy.record({"example.com:443", true}));
      return Ending{};
    };
    CHECK(run() == "status 0");
  }
}

TEST_CASE_FIXTURE(Machine, "the audit log holds no secret variable's value") {
  host.context.environment["GITHUB_TOKEN"] = "decoy-of-a-token";
  request.audit = "/home/u/audit.jsonl";
  request.command = {"curl", "-H", "Bearer decoy-of-a-token"};
  REQUIRE(run() == "status 0");
  CHECK(has(runtime.log.at(0), "Bearer [removed]"));
}

TEST_CASE_FIXTURE(Machine, "once the command has run, no failure hides its status or its denials") {
  request.audit = "/home/u/audit.jsonl";
  request.mark_denials = true;
  runtime.denials = {{Axis::kWrite, "/home/u/ws/out/.git/config"}};
  std::function<void()> leave_behind = [] {};
  runtime.play = [&](const Started&) {
    leave_behind();
    return Ending{7};
  };
  std::string wanted_notice;
  SUBCASE("the refused path has become a loop of links") {
    leave_behind = [&] { host.link("out", "out"); };
    wanted_notice = "notice: a denial cannot be explained";
  }
  SUBCASE("the log is full") {
    runtime.unloggable_event = "exit";
    wanted_notice = "notice: cannot write the audit log";
  }
  SUBCASE("a step throws one of dshc's errors") {
    runtime.changes = []() -> std::vector<runtime::FileChange> { throw BadItem("a bad item", ""); };
    wanted_notice = "notice: a bad item";
  }
  SUBCASE("a step runs out of budget") {
    runtime.changes = []() -> std::vector<runtime::FileChange> { throw OutOfBudget("out of budget", ""); };
    wanted_notice = "out of budget";
  }
  SUBCASE("a step throws something that is no exception") {
    // NOLINTNEXTLINE(hicpp-exception-baseclass)
    runtime.changes = []() -> std::vector<runtime::FileChange> { throw 1; };
  }
  CHECK(run() == "status 7");
  if (!wanted_notice.empty()) CHECK(has(said.text, wanted_notice));
  CHECK(has(said.text, "denied in mode default\n  write /home/u/ws/out/.git/config\n"));
}

TEST_CASE_FIXTURE(Machine, "run reports a write-denied path that the command has made") {
  host.write("policy.dsh", kWorkspacePolicy + "deny write \"locked\"\n");
  runtime.play = [&](const Started&) {
    host.write("locked", "");
    return Ending{};
  };
  CHECK(run() == "status 0");
  CHECK(has(said.text, "warning[creatable-path]: `/home/u/ws/locked` appeared"));
}

TEST_CASE_FIXTURE(Machine,
                  "a denial is marked only if the policy is against the path in the command's message") {
  request.mark_denials = true;
  const auto failing_with = [&](const std::string& message) {
    said.text.clear();
    runtime.play = [&](const Started& started) {
      started.streams.errors(message);
      return Ending{1};
    };
    REQUIRE(run() == "status 1");
    return said.text;
  };
  host.write("/home/u/notes", "");
  CHECK(has(failing_with("cat: /home/u/notes: No such file or directory\n"),
            "denied in mode default\n  read /home/u/notes\n"));
  CHECK_FALSE(has(failing_with("cat: /home/u/ws/absent: No such file or directory\n"), "denied in mode"));
}

TEST_CASE_FIXTURE(Machine, "run refuses a request that it could honour only in part") {
  std::string wanted;
  SUBCASE("no command") {
    request.command.clear();
    wanted = "no command to run";
  }
  SUBCASE("a log without a name") {
    request.audit = "";
    wanted = "the audit log has no name";
  }
  SUBCASE("another system") {
    request.choices.os = Os::kMacos;
    wanted = "commands run here under the rules for linux only";
  }
  SUBCASE("a policy of which nothing has been proved for Linux") {
    host.write("policy.dsh", kWorkspacePolicy + "systems macos\n");
    wanted = "`policy.dsh` is not meant for linux";
  }
  CHECK(run() == "not run: " + wanted);
}

TEST_CASE_FIXTURE(Machine, "a sandbox that was set up during the checks is not used if they fail") {
  runtime.scripts.front().is_inert = true;
  host.write("policy.dsh", kWorkspacePolicy + kFailingAssertion);
  CHECK(run() == kNotRunRefused);
  CHECK(has(said.text, "[assertion-failed]"));
  CHECK(runtime.prepared == Words{"linux"});
  CHECK(runtime.commands() == Words{});
}

TEST_CASE_FIXTURE(Machine, "a back end that fails to plan gives no sandbox") {
  SUBCASE("one for which the project is too large ends the launch") {
    runtime.scripts.front().on_prepare = [](const Policy& policy) {
      throw Refusal({Code::kTargetLimit, policy.start(), "too large", "shrink it"});
    };
    CHECK(run() == kNotRunRefused);
    CHECK(has(said.text, "[target-limit]"));
    CHECK(runtime.prepared == Words{"linux"});
  }
  SUBCASE("one that fails on the files is tried again, and no weaker one is") {
    runtime.scripts.front() = {
        .id = TargetId::kLinux, .problem = "it vanished", .fails_late = true, .blames_view = true};
    CHECK(run() == "not run: `linux` works here, but not on these files: it vanished");
    CHECK(runtime.prepared == Words(4, "linux"));
  }
  SUBCASE("one that runs out of budget ends the launch") {
    runtime.scripts.front().on_prepare = [](const Policy&) { throw OutOfBudget("out of budget", ""); };
    CHECK(run() == kNotRunRefused);
    CHECK(has(said.text, "[analysis-limit]"));
  }
  SUBCASE("if the others are broken, the user is told of both") {
    runtime.scripts = {{TargetId::kBwrap, "broken"}, {TargetId::kLandlock, "", false, {Code::kNestedDeny}}};
    CHECK(run() == "not run: no back end that works here can hold this policy; bwrap: broken");
    CHECK(has(said.text, "[nested-deny]"));
  }
}

TEST_CASE_FIXTURE(Machine, "a back end gets no bwrap that the sandbox can write") {
  host.context.environment["PATH"] = "/home/u/ws/bin:bin:/usr/bin";
  host.write("bin/bwrap", "", 0755);
  REQUIRE(run() == "status 0");
  CHECK(runtime.started.back().bwrap == "");
  host.write("/usr/bin/bwrap", "", 0755);
  REQUIRE(run() == "status 0");
  CHECK(runtime.started.back().bwrap == "/usr/bin/bwrap");
}

TEST_CASE_FIXTURE(Machine, "run appends only to a log that it can keep from the command") {
  request.audit = "/home/u/audit.jsonl";
  std::string wanted;
  SUBCASE("a pipe") {
    runtime.log_facts.is_regular = false;
    wanted = "it is not a regular file";
  }
  SUBCASE("another user's") {
    runtime.log_facts.is_own = false;
    wanted = "it belongs to another user";
  }
  SUBCASE("one with a hard link") {
    runtime.log_facts.names = 2;
    wanted = "it has another name";
  }
  SUBCASE("a standard stream") {
    runtime.log_facts.is_apart_from_streams = false;
    wanted = "the command would inherit it";
  }
  SUBCASE("a file of another kind") {
    runtime.log_facts.first_byte = "#";
    wanted = "it holds something else";
  }
  SUBCASE("a loop of links") {
    host.link("/home/u/audit.jsonl", "audit.jsonl");
    wanted = "symbolic links";
  }
  const std::string result = run();
  CHECK(has(result, "not run: cannot write the audit log `/home/u/audit.jsonl`"));
  CHECK(has(result, wanted));
  CHECK_FALSE(runtime.log_is_private);
  CHECK(runtime.log == Words{});
}

TEST_CASE_FIXTURE(Machine, "the audit log is private, and has the denials and the writes before the exit") {
  request.audit = "/home/u/audit.jsonl";
  runtime.denials = {{Axis::kRead, "/home/u/ws/.env"}};
  runtime.changes = [] { return std::vector<runtime::FileChange>{{"/home/u/ws/a.o", "created"}}; };
  REQUIRE(run() == "status 0");
  CHECK(runtime.log_is_private);
  REQUIRE(runtime.log.size() == 4);
  CHECK(has(runtime.log[0], R"("watched":["/home/u/ws"])"));
  CHECK(has(runtime.log[1], R"("event":"denial","axis":"read","path":"/home/u/ws/.env","rule":"std/base:)"));
  CHECK(has(runtime.log[2], R"("event":"write","path":"/home/u/ws/a.o","change":"created")"));
  CHECK(has(runtime.log[3], R"("event":"exit","status":0)"));

  runtime.denials.clear();
  host.write("policy.dsh", "use \"preset/full-access-lab\"\n");
  REQUIRE(run() == "status 0");
  CHECK(has(said.text, "the mode is unconfined, so the audit log is not protected"));
}

TEST_CASE_FIXTURE(Machine,
                  "run names the ports that it could not open, and no credential in a refused endpoint") {
  host.write("policy.dsh", kWorkspacePolicy + "secret value \"decoy-[0-9]{8}\"\n");
  runtime.ports.unavailable = {8080};
  request.mark_denials = true;
  runtime.play = [](const Started& started) {
    started.proxy.record({"decoy-12345678.example.com:443"});
    return Ending{};
  };
  REQUIRE(run() == "status 0");
  CHECK(has(said.text, "warning[proxy-limit]: port 8080"));
  CHECK(has(said.text, "refused [removed].example.com:443"));
}

TEST_CASE_FIXTURE(Machine, "an audit log that may lack denials has the writes, but no exit") {
  request.audit = "/home/u/audit.jsonl";
  runtime.can_collect_denials = false;
  runtime.changes = [] { return std::vector<runtime::FileChange>{{"/home/u/ws/a.o", "created"}}; };
  REQUIRE(run() == "status 0");
  REQUIRE(runtime.log.size() == 2);
  CHECK(has(runtime.log[1], R"("event":"write")"));
  CHECK(has(said.text, "the audit log may lack denials"));
}

}  // namespace
}  // namespace test
