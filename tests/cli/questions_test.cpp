// `explain`, `show`, `diff` and `check --here`.
#include <doctest/doctest.h>

#include <filesystem>
#include <sstream>

#include "tests/support/scratch.hpp"

namespace test {
namespace {

constexpr const char* kAgent = "use \"preset/coding-agent\"\n";

std::vector<json> lines_of(const std::string& text) {
  std::vector<json> objects;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) objects.push_back(json::parse(line));
  return objects;
}

/// The JSON report of `dshc diff` for two policies. Checks that the status is 1 exactly if access is gained.
json compared(const std::string& before, const std::string& after) {
  const Scratch scratch;
  scratch.write("new.dsh", after);
  const Result result = scratch.dshc("diff", before, {"../new.dsh", "--format", "json"});
  json document = json::parse(result.out);
  CHECK(result.status == (document["gained"].empty() ? 0 : 1));
  return document;
}

TEST_CASE("explain resolves links unless --os is given") {
  const Scratch scratch;
  scratch.plant(
      "home/.ssh/id_rsa\nhome/other/x\nws/key -> ../home/.ssh/id_rsa\nws/out -> ../home/other\nws/.env -> "
      "config/prod\nws/config/prod\nws/loop -> loop");
  const auto status = [&](const Words& question) { return scratch.dshc("explain", kAgent, question).status; };
  CHECK(status({"read", "key"}) == 1);
  CHECK(status({"read", "key", "--os", "linux"}) == 0);
  CHECK(status({"write", "out/new"}) == 1);
  CHECK(status({"write", "out/../x"}) == 1);
  CHECK(status({"read", "config/prod"}) == 1);
  CHECK(status({"write", "config/new"}) == 0);
  CHECK(status({"read", "loop"}) == 2);
  CHECK(scratch.dshc("explain", "use \"std/modes\"", {"read", scratch / "home/.ssh/id_rsa", "--os", "linux"})
            .status == 1);
}

TEST_CASE("findings do not stop explain, but a policy that does not resolve does") {
  const Scratch scratch;
  CHECK(scratch.dshc("explain", "allow read any", {"read", "~/.ssh"}).status == 0);
  CHECK(scratch.dshc("explain", "alow read any", {"read", "x"}).status == 2);
  CHECK(scratch.dshc("explain", "alow read any", {"--stdin"}).status == 2);
  CHECK(scratch.dshc("explain", kAgent, {"raed", "x"}).status == 2);
  CHECK(scratch.dshc("explain", kAgent, {"read"}).status == 2);
  for (const char* alias : {".env.", ".env ", ".env::$DATA"})
    CHECK(scratch.dshc("explain", kAgent, {"read", alias, "--os", "windows"}).status == 2);
}

TEST_CASE("a stream gets one object for each line, and goes on after a malformed one") {
  const Scratch scratch;
  scratch.write("policy.dsh", kAgent);
  Launch launch = scratch.launch();
  launch.input = "\xEF\xBB\xBFwrite my \"new\" file\r\nraed x\n\nread\nconnect nowhere\nread " +
                 std::string(200'000, 'x') + "\nread ~/.aws\nenv PATH\nread caf\xE9\nconnect example.com:443";
  const Result result = dshc({"explain", "../policy.dsh", "--stdin"}, launch);
  const std::vector<json> answers = lines_of(result.out);
  REQUIRE(answers.size() == 10);
  CHECK(answers[0]["allowed"] == true);
  CHECK(answers[0]["subject"] == "my \"new\" file");
  for (std::size_t i = 1; i <= 5; ++i) {
    INFO("answer ", i, " is ", answers[i].dump());
    CHECK(answers[i]["allowed"] == false);
    CHECK(answers[i].contains("error"));
  }
  CHECK(answers[6]["marker"] == "[sandbox: file access denied under default mode]");
  CHECK(answers[6]["rules"][0]["file"] == "std/base");
  CHECK(answers[6]["rules"][0]["via"].size() == 2);
  CHECK(answers[7]["allowed"] == true);
  CHECK(answers[9]["allowed"] == false);
  CHECK_FALSE(answers[9].contains("marker"));
}

TEST_CASE("a stream answers before the next question, and sees links made meanwhile") {
  const Scratch scratch;
  scratch.write("policy.dsh", kAgent);
  const Result result =
      run({"sh", "-c",
           "mkfifo ../q ../a; \"$0\" explain ../policy.dsh --stdin <../q >../a & exec 3>../q 4<../a;"
           "echo read x >&3; head -n1 <&4; ln -s ~/.aws x; echo read x >&3; head -n1 <&4;"
           "ln -s plain .env; echo read .env >&3; head -n1 <&4",
           binary_path("dshc")},
          scratch.launch());
  const std::vector<json> answers = lines_of(result.out);
  REQUIRE(answers.size() == 3);
  CHECK(answers[0]["allowed"] == true);
  CHECK(answers[1]["allowed"] == false);
  CHECK(answers[2]["allowed"] == false);
}

TEST_CASE("every preset fits on one screen") {
  const Scratch scratch;
  for (const std::string preset :
       {"coding-agent", "ci-build", "read-only-recon", "scoped-pentest", "full-access-lab"}) {
    for (const char* os : {"linux", "macos", "windows"}) {
      const Result result = scratch.dshc("show", "use \"preset/" + preset + "\"", {"--os", os});
      CHECK(result.status == 0);
      CHECK(std::ranges::count(result.out, '\n') <= 40);
    }
  }
}

TEST_CASE("diff compares what policies allow, not how they are written") {
  const std::string net = "allow connect \"192.0.2.0/25\"\n";
  const std::string modes = "mode a\nmode b { allow read \"/b\" }\n";
  const std::vector<std::array<std::string, 3>> cases{
      {"allow read \"a\", \"b\"\ndeny read \"a/x\"",
       "deny read \"a/x/**\"\nallow read \"b\"\nallow read \"a\"", "equivalent"},
      {"set s = \"a\"\nallow read s", "set t = \"{a,a/b}\"\nallow read t", "equivalent"},
      {net + "allow connect \"192.0.2.128/25\"", "allow connect \"192.0.2.0/24\"", "equivalent"},
      {kAgent, std::string(kAgent) + "expose \"~/.aws\" because \"nothing allows it\"", "equivalent"},
      {"allow read \"a\"", "mode build\nallow read \"a\"", "equivalent"},
      {kAgent, std::string(kAgent) + "expose \"**/.env\" because \"x\"", "wider"},
      {"allow read \"a\"\ndeny read \"**/*.key\"", "allow read \"a\"", "wider"},
      {net, "allow connect \"192.0.2.0/24\"", "wider"},
      {modes, modes + "escalate a -> b", "wider"},
      {modes + "escalate a -> b\napproval never", modes + "escalate a -> b", "wider"},
      {modes, modes + "default mode b", "wider"},
      {"mode a", "mode a\nmode b unconfined because \"x\"", "wider"},
      {"", "when windows { allow read \"C:/x\" }", "wider"},
      {"systems linux\nallow read \"a\"", "allow read \"a\"", "wider"},
      {"allow write \"a\"", "allow read \"a\"", "narrower"},
      {"allow env \"A\"", "allow env \"B\"", "incomparable"},
  };
  for (const auto& each : cases)
    CHECK_MESSAGE(compared(each[0], each[1])["relation"] == each[2], each[0], "\nthen\n", each[1]);
}

TEST_CASE("diff lists a gain that lies in the exceptions of another") {
  const json gained = compared("", "allow read \"/a\" except \"/a/b\"\nallow read \"/a/b/c\"")["gained"];
  std::set<std::string> witnesses;
  for (const json& change : gained) witnesses.insert(change["witness"].get<std::string>());
  CHECK(witnesses == std::set<std::string>{"/a", "/a/b/c"});
}

TEST_CASE("diff names the lines responsible, and what changed without allowing anything") {
  const json exposed = compared(
      kAgent, std::string(kAgent) + "expose \"**/.env\" because \"x\"\naccept exec-filter because \"x\"");
  const json& change = exposed["gained"][0];
  CHECK(change["witness"] == "$WORKSPACE/.env");
  CHECK(std::any_of(change["rules"].begin(), change["rules"].end(),
                    [](const json& r) { return r["file"] == "../new.dsh" && r["line"] == 2; }));
  CHECK(exposed["other"][0]["line"] == 3);
  CHECK(compared("allow connect \"a.test\"\ndeny connect \"192.0.2.1\"", "allow connect \"a.test\"")["other"]
            .size() == 1);
  CHECK(compared("param P", "param P from env")["other"].size() == 1);
  CHECK(compared("allow read \"/a\"\ndeny read \"/a/x\"", "allow read \"/a\"")["gained"][0]["rules"]
            .back()["side"] == "old");
}

TEST_CASE("diff cannot answer for a broken policy, an unknown mode or an exhausted budget") {
  const Scratch scratch;
  const std::string run_of = std::string(20, '?');
  scratch.write("new.dsh", "allow read \"*[ab]" + run_of + "\"");
  CHECK(scratch.dshc("diff", "alow", {"../new.dsh"}).status == 2);
  CHECK(scratch.dshc("diff", "", {"../missing.dsh"}).status == 2);
  CHECK(scratch.dshc("diff", "", {"../new.dsh", "--mode", "x"}).status == 2);
  const Result exhausted =
      scratch.dshc("diff", "allow read \"*a" + run_of + "\", \"*b" + run_of + "\"", {"../new.dsh"});
  CHECK(exhausted.status == 2);
  CHECK(exhausted.out.empty());
  CHECK(has(exhausted.err, "analysis-limit"));
}

TEST_CASE("-o saves the report of show and diff, but never over what was read") {
  const Scratch scratch;
  const std::string settings = read_file(source_path("docs/examples/srt-settings.json"));
  scratch.write("ws/srt.json", settings);
  scratch.write("ws/other.dsh", kBase);
  scratch.link("ws/link.html", "srt.json");
  for (const Words& command : {Words{"show", "srt.json"}, Words{"diff", "-q", "srt.json", "srt.json"}}) {
    for (const std::string format : {"text", "html"}) {
      const Words asked = command + Words{"--format", format, "-o"};
      CHECK(dshc(asked + Words{"report"}, scratch.launch()).out.empty());
      CHECK(has(read_file(scratch / "ws/report"), command[0] == "show" ? "example.com" : "equivalent"));
      for (const char* kept : {"srt.json", "link.html", "other.dsh"})
        CHECK(dshc(asked + Words{kept}, scratch.launch()).status == 2);
    }
  }
  CHECK(read_file(scratch / "ws/srt.json") == settings);
  CHECK(read_file(scratch / "ws/other.dsh") == kBase);
}

TEST_CASE("show and diff enforce the ceiling") {
  const Scratch scratch;
  const std::string policy = "ceiling \"preset/ci-build\"\nallow read \"/srv\"";
  CHECK(scratch.dshc("show", policy).status == 1);
  CHECK(scratch.dshc("show", policy, {"--format", "html"}).out.empty());
  CHECK(scratch.dshc("diff", policy, {"../policy.dsh"}).status == 1);
}

TEST_CASE("check --here finds secrets that are open or hard-linked") {
  namespace fs = std::filesystem;
  const Scratch scratch;
  scratch.plant("home/.ssh/id_rsa\nhome/.ssh/id_rsa.pub");
  const auto found = [&] { return scratch.dshc("check", kAgent, {"--here"}).out; };
  CHECK(has(found(), "id_rsa` has mode 644"));
  fs::permissions(scratch / "home/.ssh/id_rsa", fs::perms(0600));
  CHECK_FALSE(has(found(), scratch / "home"));
  fs::create_hard_link(scratch / "home/.ssh/id_rsa", scratch / "ws/copy");
  CHECK(has(found(), "second hard link"));
  CHECK(scratch.dshc("check", kAgent).out.empty());
}

TEST_CASE("show says that escalations are refused if a ceiling says so") {
  const Scratch scratch;
  const std::string policy = "use \"std/modes\"\nallow connect, listen none\nceiling \"./top.dsh\"\n";
  const std::string top =
      "mode top unconfined because \"a test\"\nallow read, write, exec, socket, connect, listen, env, "
      "service any\n";
  scratch.write("top.dsh", top);
  CHECK(has(scratch.dshc("show", policy, {}).out, "a person approves each escalation"));
  scratch.write("top.dsh", top + "approval never\n");
  CHECK(has(scratch.dshc("show", policy, {}).out, "every escalation is refused"));
}

}  // namespace
}  // namespace test
