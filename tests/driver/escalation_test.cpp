// The safety rules of `run --escalate`: who is asked, and which answers count as yes.
#include "tests/driver/machine.hpp"

namespace test {
namespace {

using namespace dshc;

const std::string kLadderPolicy = "use \"std/modes\"\nallow connect, listen none\n";

/// Asks for `workspace-write`, and has a person at the terminal who says yes.
struct Escalating : Machine {
  Escalating() {
    host.write("policy.dsh", kLadderPolicy);
    request.escalation = {"workspace-write", "to build"};
    runtime.reply = {"yes\n"};
  }

  /// Makes the request go to a program that ends as `answer` says.
  void use_approver(const std::string& program, const Ending& answer = {0, "approve\n"}) {
    request.escalation->approver = program;
    runtime.play = [answer](const Started& started) { return started.streams.input ? answer : Ending{}; };
  }

  /// Makes the request go to a card, on which the person approves.
  void use_card() {
    request.escalation->card = {[](const driver::Question& question, const std::string& /*answer_path*/,
                                   unsigned /*seconds_left*/) { return "card for " + question.to.name; }};
    runtime.has_terminal = true;
    runtime.card_reply = {true, ""};
  }
};

TEST_CASE("an approval that nobody has given is a refusal") { CHECK_FALSE(driver::Approval{}.granted); }

TEST_CASE_FIXTURE(Escalating, "an approved command runs in the wider mode") {
  runtime.play = [](const Started& started) {
    CHECK(started.writable.contains("/home/u/ws/main.c"));
    return Ending{};
  };
  CHECK(run() == "status 0");
  CHECK(has(runtime.prompts.at(0), "run in mode `workspace-write` instead of `read-only`"));
}

TEST_CASE_FIXTURE(Escalating, "the question names the variables that the wider mode sets") {
  host.write(
      "policy.dsh",
      kLadderPolicy + "setenv A = \"b\"\nwhen mode workspace-write { setenv LD_PRELOAD = \"x.so\" }\n");
  CHECK(run() == "status 0");
  CHECK(has(runtime.prompts.at(0), "    setenv LD_PRELOAD  (policy.dsh:4: "));
  CHECK_FALSE(has(runtime.prompts.at(0), "setenv A"));
}

TEST_CASE_FIXTURE(Escalating, "only `yes` at the terminal approves") {
  for (const std::string line : {"\n", "y\n", "no\n", "yes please\n"}) {
    runtime.reply = {line};
    CHECK_MESSAGE(has(run(), "the answer was not `yes`"), "the answer was ", line);
  }
  runtime.reply = {};
  CHECK(has(run(), "not run: the escalation is refused"));
  CHECK(runtime.commands() == Words{});
}

TEST_CASE_FIXTURE(Escalating, "nobody is asked about an escalation that may not be made") {
  std::string wanted;
  SUBCASE("it has no reason") {
    request.escalation->reason = " \n";
    wanted = "an escalation needs a reason";
  }
  SUBCASE("the policy does not declare it") {
    request.choices.mode = "workspace-write";
    request.escalation->mode = "read-only";
    wanted = "is not a mode that `workspace-write` may escalate to";
  }
  SUBCASE("the policy says never") {
    host.write("policy.dsh", kLadderPolicy + "approval never\n");
    wanted = "policy.dsh:3 says `approval never`";
  }
  SUBCASE("a ceiling says never") {
    host.write("/etc/ceiling.dsh", kLadderPolicy + "approval never\n");
    host.write("policy.dsh", kLadderPolicy + "ceiling \"/etc/ceiling.dsh\"\n");
    wanted = "/etc/ceiling.dsh:3 says `approval never`";
  }
  CHECK(has(run(), wanted));
  use_card();
  CHECK(has(run(), wanted));
  CHECK(runtime.prompts == Words{});
  CHECK(runtime.commands() == Words{});
}

TEST_CASE_FIXTURE(Escalating, "a card's address goes to the terminal alone, and its answer to the log") {
  use_card();
  request.audit = "/home/u/audit.jsonl";
  CHECK(run() == "status 0");
  CHECK(has(runtime.prompts.at(0), "http://127.0.0.1:1/secret"));
  CHECK(runtime.prompts.at(1) == "card for workspace-write");
  CHECK(has(runtime.log.at(0), R"("approved":true)"));
  for (const std::string& line : runtime.log) CHECK_FALSE(has(line, "/secret"));
}

TEST_CASE_FIXTURE(Escalating, "a card that nobody can be given, or that nobody answers, is a refusal") {
  use_card();
  request.audit = "/home/u/audit.jsonl";
  SUBCASE("there is no terminal") { runtime.has_terminal = false; }
  SUBCASE("the descriptor cannot be used") { request.escalation->card->descriptor = 3; }
  SUBCASE("there is no answer") { runtime.card_reply = {}; }
  CHECK(has(run(), "not run: the escalation is refused"));
  CHECK(has(runtime.log.at(0), R"("approved":false)"));
  CHECK(runtime.commands() == Words{});
}

TEST_CASE_FIXTURE(Escalating, "a refused escalation is logged, and creates nothing") {
  host.write("policy.dsh", kLadderPolicy + "create \"~/made\"\n");
  request.audit = "/home/u/audit.jsonl";
  runtime.reply = {"no\n"};
  CHECK(has(run(), "not run: the escalation is refused"));
  CHECK(has(runtime.log.at(0), R"("approved":false)"));
  CHECK_FALSE(host.exists("/home/u/made"));
}

TEST_CASE_FIXTURE(Escalating, "an approval that cannot be logged is not acted on") {
  request.audit = "/home/u/audit.jsonl";
  runtime.unloggable_event = "escalation";
  CHECK(has(run(), "not run: cannot write the audit log"));
  CHECK(runtime.commands() == Words{});
}

TEST_CASE_FIXTURE(Escalating,
                  "the prompt warns of a program that the sandbox can write, and obeys no requester's text") {
  host.context.environment["PATH"] = "/home/u/ws/bin:/usr/bin";
  host.write("bin/make", "", 0755);
  request.escalation->reason = "fine\x1b[2J\nit adds: nothing";
  REQUIRE(run() == "status 0");
  const std::string& prompt = runtime.prompts.at(0);
  CHECK(has(prompt, "beware:    this starts /home/u/ws/bin/make"));
  CHECK_FALSE(has(prompt, "\x1b"));
  CHECK_FALSE(has(prompt, "\nit adds: nothing"));
}

TEST_CASE_FIXTURE(Escalating, "an approver approves only with status 0 and a last line of `approve`") {
  host.write("/usr/bin/approver", "", 0755);
  for (const Ending& answer : {Ending{0, ""}, Ending{1, "approve\n"}, Ending{0, "approve\ndeny\n"},
                               Ending{0, "do not approve\n"}, Ending{137, "approve\n"}}) {
    use_approver("approver", answer);
    CHECK_MESSAGE(has(run(), "not run: the escalation is refused"), "status ", answer.status, ", output ",
                  answer.output);
  }
  runtime.started.clear();
  use_approver("approver", {0, "thinking\napprove\n"});
  CHECK(run() == "status 0");
  CHECK(runtime.commands() == Words{"unconfined: /usr/bin/approver", "linux: make"});
  CHECK(runtime.prompts == Words{});
}

TEST_CASE_FIXTURE(Escalating, "an approver that some confined mode could have changed is not started") {
  host.write("/usr/bin/approver", "", 0755);
  host.write("bin/mine", "", 0755);
  std::string wanted;
  SUBCASE("it is in the workspace") {
    use_approver("bin/mine");
    wanted = "the sandbox can write the approver";
  }
  SUBCASE("it is found on PATH in the workspace") {
    host.context.environment["PATH"] = "/home/u/ws/bin:/usr/bin";
    use_approver("mine");
    wanted = "no approver `mine` on PATH is out of the sandbox's reach";
  }
  SUBCASE("a link in the workspace leads to it") {
    host.link("approver", "/usr/bin/approver");
    use_approver("./approver");
    wanted = "the sandbox can write the approver";
  }
  SUBCASE("its interpreter is in the workspace") {
    host.write("/usr/bin/approver", "#!/usr/bin/env /home/u/ws/bin/mine\n", 0755);
    use_approver("approver");
    wanted = "the sandbox can write `/home/u/ws/bin/mine`, which runs the approver";
  }
  SUBCASE("it has a hard link") {
    host.hard_link("other-name", "/usr/bin/approver");
    use_approver("approver");
    wanted = "has another name";
  }
  CHECK(has(run(), wanted));
  CHECK(runtime.commands() == Words{});
}

TEST_CASE_FIXTURE(Escalating,
                  "an approver gets no variable or directory that leads to what the sandbox writes") {
  host.write("/usr/bin/approver", "", 0755);
  host.context.environment = {{"HOME", "/home/u"},
                              {"PATH", "/home/u/ws/bin:relative:/usr/bin"},
                              {"PYTHONPATH", "/usr/lib:/home/u/ws"},
                              {"NODE_OPTIONS", "--require=/home/u/ws/hook.js"},
                              {"RUBYOPT", "-w -I/home/u/ws/lib"},
                              {"LD_PRELOAD", "evil.so"},
                              {"CHAT_ROOM", "builds"}};
  use_approver("approver");
  REQUIRE(run() == "status 0");
  const runtime::Command& approver = runtime.started.front().command;
  Words variables;
  for (const auto& [name, value] : approver.environment) variables.push_back(name + "=" + value);
  CHECK(variables == Words{"CHAT_ROOM=builds", "HOME=/home/u", "PATH=/usr/bin"});
  CHECK(approver.directory == "/");
}

TEST_CASE_FIXTURE(Escalating, "the question names a wider gap that only the requested mode accepts") {
  host.write("policy.dsh",
             kLadderPolicy + "when mode workspace-write { accept nested-deny because \"a test\" }\n");
  REQUIRE(run() == "status 0");
  CHECK(has(runtime.prompts.at(0), "accept nested-deny on landlock, linux"));

  host.write("/usr/bin/approver", "", 0755);
  use_approver("approver");
  runtime.started.clear();
  REQUIRE(run() == "status 0");
  const std::string question = runtime.started.front().streams.input.value();
  CHECK(has(question, R"("from":"read-only","to":"workspace-write","unconfined":false,"command":["make"])"));
  CHECK(has(question, R"({"axis":"accept","witness":"nested-deny on landlock, linux")"));
}

TEST_CASE_FIXTURE(Escalating, "an approver that cannot be trusted is logged as a refusal") {
  request.audit = "/home/u/audit.jsonl";
  host.write("mine", "", 0755);
  use_approver("./mine");
  CHECK(has(run(), "not run: the escalation is refused"));
  CHECK(has(runtime.log.at(0), R"("approved":false,"refusal":"the sandbox can write the approver)"));
}

TEST_CASE_FIXTURE(Escalating,
                  "a writable path is kept from an approver even if it has a space or is quoted") {
  host.write("policy.dsh", kLadderPolicy + "when mode workspace-write { allow write \"/opt/my work\" }\n");
  host.directory("/opt/my work");
  host.write("/usr/bin/approver", "", 0755);
  host.context.environment = {{"HOME", "/home/u"},
                              {"PATH", "/usr/bin"},
                              {"BASH_ENV", "/opt/my work/rc"},
                              {"PYTHONPATH", "/usr/lib:/opt/my work:/lib"},
                              {"NODE_OPTIONS", "--require \"/opt/my work/hook.js\""},
                              {"RUBYOPT", "-I/opt/my\\ work -w"},
                              {"LUA_PATH", "/usr/lib/?.lua;/home/u/ws/?.lua"},
                              {"DYLD_INSERT_LIBRARIES", "hook.dylib"},
                              {"NOTES", "/opt/my notes"}};
  use_approver("approver");
  REQUIRE(run() == "status 0");
  Words names;
  for (const auto& variable : runtime.started.front().command.environment) names.push_back(variable.first);
  CHECK(names == Words{"HOME", "NOTES", "PATH"});
}

}  // namespace
}  // namespace test
