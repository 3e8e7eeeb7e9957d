// `run` with --escalate, --audit and --mark-denials.
#include <doctest/doctest.h>

#include <filesystem>

#include "grammar/support/text.hpp"
#include "tests/kernel/confined.hpp"

namespace test {
namespace {

/// A policy with the standard modes, from read-only to danger-full-access.
constexpr const char* kLadder = "use \"std/modes\"\nallow connect, listen none\n";

/// Writes an executable script, for /bin/sh unless `body` names an interpreter, and returns its absolute
/// path.
std::string program(const Scratch& scratch, const std::string& path, const std::string& body) {
  scratch.write(path, body.starts_with("#!") ? body : "#!/bin/sh\n" + body);
  std::filesystem::permissions(scratch / path, std::filesystem::perms::owner_all);
  return scratch / path;
}

/// The events of an audit log, each checked against the schema.
json events_in(const std::string& log) {
  json events = json::array();
  for (const std::string& line : dshc::split(read_file(log), '\n')) {
    if (!line.empty()) events.push_back(json::parse(line));
  }
  check_schema("audit", events);
  return events;
}

TEST_CASE("an approver sees the request, and admits that one call") {
  if (!works_here("run:linux")) return;
  const Scratch scratch;
  const std::string approver = program(scratch, "yes", "cat >" + (scratch / "request; echo approve"));
  const Words touch{"--", "touch", "made"};
  const Result result = scratch.dshc(
      "run", kLadder,
      Words{"--escalate", "workspace-write", "--reason", "to \x1b[2Jbuild", "--approver", approver} + touch);
  CHECK(result.status == 0);
  CHECK(std::filesystem::remove(scratch / "ws/made"));
  const json request = json::parse(read_file(scratch / "request"));
  check_schema("escalation", json::array({request}));
  CHECK(request["command"] == json{"touch", "made"});
  CHECK(request["reason"] == "to <U+001B>[2Jbuild");
  CHECK(has(request["gained"].dump(), "\"axis\":\"write\",\"rules\":[{"));
  CHECK(scratch.dshc("run", kLadder, touch).status == 1);
  CHECK(request["writableProgram"].is_null());
  const std::string planted = program(scratch, "ws/tool", "");
  CHECK(scratch
            .dshc("run", kLadder,
                  {"--escalate", "workspace-write", "--reason", "r", "--approver", approver, "--", planted})
            .status == 0);
  CHECK(json::parse(read_file(scratch / "request"))["writableProgram"] == planted);

  Launch launch = scratch.launch();
  launch.input = "typed";
  launch.environment.insert({{"TERM", decoy_token()}, {"GH_TOKEN", "x"}});
  const Result free = dshc({"run", "../policy.dsh", "--escalate", "danger-full-access", "--reason", "r",
                            "--approver", approver, "--", "sh", "-c", "cat >../outside; env"},
                           launch);
  CHECK(read_file(scratch / "outside") == "typed");
  CHECK(has(free.out, "PATH="));
  CHECK_FALSE(has(free.out, "ghp_"));
  CHECK_FALSE(has(free.out, "GH_TOKEN"));
}

TEST_CASE("without approval the status is 125, nothing runs, and the log says why") {
  if (!works_here("run:linux")) return;
  const Scratch scratch;
  const std::string yes = program(scratch, "yes", "echo approve");
  scratch.link("ws/link", yes);
  scratch.link("outer-link", program(scratch, "ws/yes", "echo approve"));
  std::filesystem::create_hard_link(program(scratch, "ws/twin", "echo approve"), scratch / "twin");
  const auto by = [](const std::string& approver) {
    return Words{"--escalate", "workspace-write", "--approver", approver, "--timeout", "1"};
  };
  struct Refused {
    std::string rules;
    Words options;
    std::string reason;
  };
  const std::vector<Refused> cases{
      {"", {"--escalate", "workspace-write"}, "no terminal"},
      {"approval never", by(yes), "approval never"},
      {"", {"--escalate", "/etc", "--approver", yes}, "not a mode"},
      {"", {"--mode", "workspace-write", "--escalate", "read-only", "--approver", yes}, "not a mode"},
      {"", by(program(scratch, "silent", "")), "did not say"},
      {"", by(program(scratch, "vague", "echo approved; cat")), "did not say"},
      {"", by(program(scratch, "fails", "echo approve; exit 3")), "status 3"},
      {"", by(program(scratch, "hangs", "echo approve; sleep 60")), "no answer within 1 s"},
      {"", by(scratch / "none"), "status 127"},
      {"", by("./yes"), "can write"},
      {"", by("./link"), "can write"},
      {"", by(scratch / "outer-link"), "can write"},
      {"", by(program(scratch, "script", "#!" + (scratch / "ws/yes\n"))), "which runs the approver"},
      {"", by(program(scratch, "by-env", "#!/usr/bin/env " + (scratch / "ws/yes\n"))),
       "which runs the approver"},
      {"", by(scratch / "twin"), "another name"},
  };
  for (const Refused& each : cases) {
    scratch.write("policy.dsh", kLadder + ("when mode workspace-write { create \"made\" }\n" + each.rules));
    const Result result = run(Words{"setsid", "-w", binary_path("dshc"), "run", "../policy.dsh", "--reason",
                                    "r", "--audit", "../log"} +
                                  each.options + Words{"--", "echo", "ran"},
                              scratch.launch());
    CHECK(result.status == 125);
    CHECK(result.out.empty());
    CHECK(result.err.starts_with("dshc: "));
    CHECK(has(result.err, each.reason));
  }
  CHECK_FALSE(std::filesystem::exists(scratch / "ws/made"));
  const json events = events_in(scratch / "log");
  REQUIRE(events.size() == cases.size());
  for (const json& event : events) {
    INFO(event.dump());
    CHECK(event["event"] == "escalation");
    CHECK(event["approved"] == false);
  }
  CHECK(scratch.dshc("run", kLadder, by(yes) + Words{"--", "true"}).status == 125);
}

TEST_CASE("the prompt takes only a yes that is typed after it") {
  if (!works_here("run:linux") || !installed("/usr/bin/python3")) return;
  const Scratch scratch;
  scratch.write("policy.dsh", kLadder);
  const Result result = run(
      {"/usr/bin/python3", "-B", source_path("tests/kernel/prompt.py"), binary_path("dshc"), "../policy.dsh"},
      scratch.launch());
  CHECK(result.out == "7 answers\n");
}

TEST_CASE("the audit log has the start, each changed file and the end, and cannot be changed from inside") {
  on({"run:linux", "run:bwrap", "run:landlock"}, [](const std::string& target, const Scratch& scratch,
                                                    User user) {
    scratch.plant("ws/work/same\nws/work/edited\nws/work/old/gone\nws/logs/\n");
    const std::string log = scratch / "ws/logs/audit";
    const Confined confined(scratch, target, plain("allow write \".\"\naccept nested-deny because \"x\""),
                            user, {"--audit", "logs/audit"});
    const Result result = confined.shell(
        "echo x >>logs/audit; rm -f logs/audit; mv logs moved; cd work; rm -r old; touch -r edited when; "
        "printf W 1<>edited; touch -r when edited; rm when; : >" +
        decoy_token() + "; exit 3");
    CHECK(result.status == 3);
    CHECK(std::filesystem::status(log).permissions() ==
          (std::filesystem::perms::owner_read | std::filesystem::perms::owner_write));
    CHECK_FALSE(has(read_file(log), "ghp_"));
    const json events = events_in(log);
    std::string story;
    for (const json& event : events) {
      if (event["run"] != events.back()["run"]) continue;
      story += event["event"] == "write" ? event["change"].get<std::string>() +
                                               event["path"].get<std::string>().substr(scratch.root().size())
                                         : event["event"].get<std::string>();
      story += " ";
    }
    // Only the broker knows what it has refused.
    CHECK(story == std::string(target == "run:bwrap" ? "start " : "start denial ") +
                       "changed/ws/work/edited created/ws/work/[removed] removed/ws/work/old "
                       "removed/ws/work/old/gone exit ");
    CHECK(events.back()["status"] == 3);
    CHECK(events[0]["mode"] == "default");
    CHECK(events[0]["digest"] == "sha256:" + run({"sha256sum", scratch / "policy.dsh"}).out.substr(0, 64));
  });
}

TEST_CASE("concurrent runs share a log, and a run that cannot be recorded does not start") {
  if (!works_here("run:linux")) return;
  const Scratch scratch;
  scratch.write("policy.dsh", plain("allow write \".\""));
  const std::string call = binary_path("dshc") + " run -q ../policy.dsh --audit ";
  scratch.write("log", "{\"cut short");
  run({"sh", "-c",
       "for i in 1 2 3 4 5 6 7 8; do " + call +
           "../log -- true \"$(seq 9000)\" & done; wait; sed -i '1d' ../log"},
      scratch.launch());
  CHECK(events_in(scratch / "log").size() == 16);

  Launch launch = scratch.launch();
  launch.environment["MY_TOKEN"] = "an odd decoy";
  dshc({"run", "../policy.dsh", "--audit", "../secrets", "--", "true", "--password=an odd decoy",
        "-----BEGIN RSA PRIVATE KEY-----\ndecoy\n-----END"},
       launch);
  CHECK(events_in(scratch / "secrets")[0]["command"] ==
        json{"true", "--password=[removed]", "[removed]-----END"});

  scratch.plant("notes\nws/link -> ..\n");
  for (const std::string& script :
       {call + "/dev/full", call + "../none/log", call + "..", call + "../notes", call + "link/log",
        "mkfifo ../fifo; " + call + "../fifo", "ln ../log ../twin; " + call + "../twin",
        "exec >>../out; " + call + "../out", "ulimit -f 0; " + call + "../new"}) {
    const Result result = run({"sh", "-c", script + " -- touch ran 2>/dev/null"}, scratch.launch());
    CHECK(result.status == 125);
    CHECK_FALSE(std::filesystem::exists(scratch / "ws/ran"));
  }
  CHECK_MESSAGE(read_file(scratch / "notes").starts_with("notes"), read_file(scratch / "notes"));
}

TEST_CASE("a failure on a denial is marked, with the rule and the modes, and no other failure is") {
  on({"run:linux", "run:landlock"}, [](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant("home/.ssh/id_rsa\nws/my file\n");
    const Confined confined(scratch, target, kLadder, user, {"--mark-denials", "-q"});
    const std::string marker = "\n[sandbox: file access denied under read-only mode]\n";
    for (const std::string script :
         {"touch new", "echo x >'my file'", "/usr/bin/python3 -c 'open(\"my file\", \"w\")'", "mkdir d"}) {
      const Result result = confined.shell(script);
      CHECK(result.status != 0);
      CHECK(has(result.err, marker + "  write " + (scratch / "ws/")));
      CHECK(has(result.err, "allow it: workspace-write, danger-full-access\ndshc: to find the rules"));
      CHECK(result.err.ends_with("`dshc learn` in place of `dshc run`\n"));
    }
    const std::string secret = confined.shell("cat ~/.ssh/id_rsa").err;
    CHECK(has(secret, marker + "  read "));
    CHECK(has(secret, "deny read secrets"));
    for (const std::string script :
         {"cat none", "touch new; true", "exit 1", "echo 'sh: kill: Operation not permitted' >&2; false",
          "no-such-command", "echo 'git@host: Permission denied (publickey).' >&2; false"})
      CHECK_FALSE(has(confined.shell(script).err, "[sandbox"));
    CHECK(confined.shell("seq 100000 >&2").err.ends_with("\n99999\n100000\n"));
  });
}

}  // namespace
}  // namespace test
