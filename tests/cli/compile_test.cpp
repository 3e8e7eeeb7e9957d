// `compile` and `check` as users meet them: options, files, statuses and bad input.
#include <doctest/doctest.h>
#include <sys/stat.h>

#include <filesystem>

#include "grammar/support/text.hpp"
#include "tests/support/scratch.hpp"

namespace test {
namespace {

namespace fs = std::filesystem;

Words all_targets() { return {"seatbelt", "landlock", "bwrap", "windows"}; }
std::string example_text(const std::string& name) {
  return read_file(source_path("docs/examples/" + name + ".dsh"));
}

TEST_CASE("the three examples behave as their comments say") {
  const Scratch scratch;
  CHECK(scratch.dshc("check", example_text("agent"), {"--strict"}).status == 0);
  CHECK(scratch.dshc("check", example_text("engagement"), {"--strict"}).status == 0);
  for (const std::string& target : all_targets()) {
    INFO(target);
    CHECK(scratch.dshc("compile", example_text("agent"), {"--target", target}).status == 0);
    const Result hosts = scratch.dshc("compile", example_text("engagement"), {"--target", target});
    CHECK(hosts.status == 1);
    CHECK(hosts.out.empty());
    CHECK(has(hosts.err, "error[network-filter]"));
    const Result keys = scratch.dshc("compile", example_text("global-read"), {"--target", target});
    CHECK(keys.status == 1);
    CHECK(keys.out.empty());
    CHECK(has(keys.err, "[secret-readable]"));
    CHECK(has(keys.err, "[axis-uncovered]"));
  }
}

TEST_CASE("bad input gets a message and its status, no artifact, and leaves earlier output alone") {
  const Scratch scratch;
  scratch.write("ws/good.dsh", kBase);
  scratch.write("ws/empty.dsh", "");
  scratch.write("ws/binary.dsh", std::string("\x7f"
                                             "ELF\0\1\2",
                                             7));
  scratch.write("ws/malformed.dsh", "alow read any");
  scratch.write("ws/fifo.dsh", "use \"pipe\"");
  REQUIRE(mkfifo((scratch / "ws/pipe").c_str(), 0600) == 0);
  const std::vector<std::tuple<Words, int, std::string>> cases{
      {{"missing.dsh", "-t", "seatbelt"}, 2, "No such file"},
      {{".", "-t", "seatbelt"}, 2, "Is a directory"},
      {{"empty.dsh", "-t", "seatbelt"}, 1, "the policy is empty"},
      {{"binary.dsh", "-t", "seatbelt"}, 1, "binary.dsh:1:5: error[invalid-text]"},
      {{"/dev/zero", "-t", "seatbelt"}, 1, "16 MiB"},
      {{"malformed.dsh", "-t", "seatbelt"}, 1, "did you mean `allow`?"},
      {{"fifo.dsh", "-t", "seatbelt"}, 1, "not a regular file"},
      {{"good.dsh"}, 2, "--target is required"},
      {{"good.dsh", "-t", "seatblet"}, 2, "did you mean `seatbelt`?"},
      {{"good.dsh", "-t", "seatbelt", "--mode", "x"}, 2, "has no mode `x`"},
      {{"good.dsh", "-t", "seatbelt", "--format", "yaml"}, 2, "unknown format"},
      {{"good.dsh", "-t", "seatbelt", "--os", "linux"}, 2, "is for macos"},
      {{"good.dsh", "-t", "seatbelt", "--strict"}, 1, "warning[environment]"},
      {{"good.dsh", "-t", "seatbelt", "-D", "WORKSPCE=/w"}, 2, "did you mean `WORKSPACE`?"},
      {{"good.dsh", "-t", "seatbelt", "-D", "WORKSPACE"}, 2, "NAME=VALUE"},
      {{"good.dsh", "-t", "seatbelt", "-D", "WORKSPACE=w"}, 2, "relative path"},
      {{"good.dsh", "-t", "seatbelt", "-D", "HOME=/a\nb"}, 2, "control character"},
      {{"good.dsh", "-t", "windows", "-D", "HOME=/home/u"}, 2, "not a path on windows"},
      {{"good.dsh", "-t", "landlock", "--abi", "12"}, 2, "--abi"},
      {{"good.dsh", "-t", "bwrap", "--root", "nowhere"}, 2, "as the root"},
      {{"good.dsh", "-t", "seatbelt", "--report", "nowhere/report.json"}, 2, "cannot write"},
  };
  for (const auto& each : cases) {
    scratch.write("ws/out", "earlier");
    const Result result = dshc(Words{"compile", "-o", "out"} + std::get<0>(each), scratch.launch());
    CHECK(result.status == std::get<1>(each));
    CHECK(has(result.err, std::get<2>(each)));
    CHECK(result.out.empty());
    CHECK(read_file(scratch / "ws/out") == "earlier");
  }
  CHECK(std::distance(fs::directory_iterator(scratch / "ws"), {}) == 7);
}

TEST_CASE("output that cannot be written is an error, and damages nothing") {
  const Scratch scratch;
  CHECK(scratch.dshc("compile", kBase, {"-t", "seatbelt", "-o", "."}).status == 2);
  CHECK(scratch.dshc("compile", kBase, {"-t", "seatbelt", "-o", "../policy.dsh"}).status == 2);
  CHECK(scratch.dshc("compile", kBase, {"-t", "nope", "--report", "../policy.dsh"}).status == 2);
  CHECK(read_file(scratch / "policy.dsh") == kBase);
  scratch.write("ws/out", "earlier");
  for (const char* script : {"\"$0\" compile ../policy.dsh -t seatbelt >/dev/full",
                             "ulimit -f 4; \"$0\" compile ../policy.dsh -t seatbelt -o out"}) {
    const Result result = run({"sh", "-c", script, binary_path("dshc")}, scratch.launch());
    CHECK(result.status == 2);
    CHECK(has(result.err, "cannot write"));
  }
  CHECK(read_file(scratch / "ws/out") == "earlier");
  CHECK(std::distance(fs::directory_iterator(scratch / "ws"), {}) == 1);
}

TEST_CASE("-o writes through a link and keeps the file's mode") {
  const Scratch scratch;
  scratch.plant("ws/real\nws/out -> real");
  fs::permissions(scratch / "ws/real", fs::perms(0640));
  CHECK(scratch.dshc("compile", kBase, {"-t", "seatbelt", "-o", "out"}).out.empty());
  CHECK(read_file(scratch / "ws/real") == scratch.dshc("compile", kBase, {"-t", "seatbelt"}).out);
  CHECK(fs::status(scratch / "ws/real").permissions() == fs::perms(0640));
}

TEST_CASE("the report gives every rule a verdict, also on failure") {
  const Scratch scratch;
  const auto report = [&](const std::string& more, int status) {
    CHECK(scratch.dshc("compile", kBase + more, {"-t", "bwrap", "--report", "../report.json"}).status ==
          status);
    return json::parse(read_file(scratch / "report.json"));
  };
  const auto verdict = [](const json& document, int line) {
    const json& rules = document["rules"];
    return std::find_if(rules.begin(), rules.end(),
                        [&](const json& r) { return r["file"] == "../policy.dsh" && r["line"] == line; })
        ->at("verdict");
  };
  const json fine = report("allow read \".\"\ndeny read \"**/*.key\"\nallow read \"~/missing\"\n", 0);
  CHECK(fine["format"] == "dshc.report/1");
  CHECK(verdict(fine, 3) == "exact");
  CHECK(verdict(fine, 4) == "at-launch");
  CHECK(verdict(fine, 5) == "stricter");
  CHECK(verdict(report("allow connect \"*:443\"\n", 1), 3) == "wider");
  const json accepted = report("allow connect \"*:443\"\naccept network-filter because \"a firewall\"\n", 0);
  CHECK(verdict(accepted, 3) == "wider");
  CHECK(accepted["accepted"][0]["because"] == "a firewall");
  CHECK(report("alow", 1)["diagnostics"][0]["code"] == "unknown-word");
  CHECK(report("param X\nallow read \"$X\"", 2)["ok"] == false);
}

TEST_CASE("accept holds only for its code, targets, items and scope") {
  const Scratch scratch;
  const auto status = [&](const std::string& accept) {
    return scratch
        .dshc("compile", kBase + ("mode a\nmode b\nallow connect \"a.test:443\", \"b.test:80\"\n" + accept),
              {"-t", "seatbelt"})
        .status;
  };
  CHECK(status("accept network-filter on seatbelt, bwrap for \"*.test\" because \"x\"") == 0);
  CHECK(status("accept network-filter for \"a.test\" because \"x\"") == 1);
  CHECK(status("accept network-filter on bwrap because \"x\"") == 1);
  CHECK(status("when mode b { accept network-filter because \"x\" }") == 1);
  CHECK(status("accept exec-filter because \"x\"") == 1);
  const Result strict = scratch.dshc(
      "compile", std::string(kBase) + "accept environment because \"x\"\naccept shared-ipc because \"x\"",
      {"-t", "seatbelt", "--strict"});
  CHECK(strict.status == 0);
  CHECK(strict.err.empty());
  CHECK(has(strict.out, "; Gap: environment (partial, accepted)"));
}

TEST_CASE("only the Linux targets look at the machine, and they check again with what they find") {
  const Scratch scratch;
  const Scratch other;
  for (const char* target : {"seatbelt", "windows"}) {
    CHECK(scratch.dshc("compile", example_text("agent"), {"-t", target}).out ==
          other.dshc("compile", example_text("agent"), {"-t", target}).out);
  }
  const std::string rest =
      "use \"std/system\"\nallow write, socket, connect, listen, env none\nallow exec any\n";
  scratch.plant("home/.ssh/id_rsa\nopt/keys -> ../home/.ssh");
  for (const std::string& path : {scratch / "home", scratch / "opt/keys"}) {
    const std::string policy = rest + "allow read \"" + path + "\"";
    CHECK(scratch.dshc("check", policy).status == 0);
    CHECK(has(scratch.dshc("check", policy, {"--here"}).out, "secret-readable"));
    CHECK(has(scratch.dshc("compile", policy, {"-t", "bwrap"}).err, "secret-readable"));
  }
  Launch at_home = scratch.launch();
  at_home.directory = scratch / "home";
  const Result homeless = dshc({"compile", source_path("docs/examples/agent.dsh"), "-t", "bwrap"}, at_home);
  CHECK(homeless.status == 2);
  CHECK(has(homeless.err, "-D WORKSPACE="));
}

TEST_CASE("a link does not lead past the ceiling, or to personal files unnoticed") {
  const Scratch scratch;
  scratch.plant("home/Documents/plan\nws/docs -> ../home/Documents");
  scratch.write("org.dsh", std::string(kBase) + "allow read \".\"\ndeny read \"~/Documents\"");
  const std::string policy = std::string(kBase) + "allow read \"docs\"\n";
  CHECK(has(scratch.dshc("compile", policy, {"-t", "bwrap"}).err, "personal-readable"));
  CHECK(has(scratch.dshc("compile", policy + "ceiling \"org.dsh\"", {"-t", "landlock"}).err,
            "error[ceiling-exceeded]"));
}

TEST_CASE("accepting one endpoint does not let bwrap drop a deny of another") {
  const Scratch scratch;
  const std::string policy =
      std::string(kBase) + "allow connect \"a.test\"\naccept network-filter for \"a.test\" because \"x\"\n";
  CHECK(scratch.dshc("compile", policy, {"-t", "bwrap"}).status == 0);
  CHECK(scratch.dshc("compile", policy + "deny connect \"192.0.2.0/24\"", {"-t", "bwrap"}).status == 1);
}

TEST_CASE("GIT_DIR follows a worktree's pointer only if the repository points back") {
  const Scratch scratch;
  scratch.plant("main/.git/HEAD\nmain/.git/config");
  scratch.write("ws/.git", "gitdir: ../main/.git/worktrees/ws\n");
  const auto writable = [&](const std::string& path) {
    return scratch.dshc("explain", "use \"preset/ci-build\"", {"write", scratch / path}).status == 0;
  };
  scratch.write("main/.git/worktrees/ws/gitdir", scratch / "elsewhere/.git\n");
  CHECK_FALSE(writable("main/.git/objects/x"));
  scratch.write("main/.git/worktrees/ws/gitdir", scratch / "ws/.git\n");
  CHECK(writable("main/.git/objects/x"));
  CHECK_FALSE(writable("main/.git/config"));
  CHECK_FALSE(writable("ws/.git"));
}

TEST_CASE("check takes files, directories and pipes, and finding no policy is no pass") {
  const Scratch scratch;
  Launch launch = scratch.launch();
  CHECK(dshc({"check", "."}, launch).status == 2);
  scratch.write("ws/a/good.dsh", kBase);
  CHECK(dshc({"check", "."}, launch).status == 0);
  const Result partly = dshc({"check", "a", "missing.dsh", "--format", "json"}, launch);
  CHECK(partly.status == 2);
  CHECK(json::parse(partly.out)["ok"] == false);
  scratch.write("ws/b/warn.dsh", std::string(kBase) + "set idle = \"x\"");
  CHECK(dshc({"check", "."}, launch).status == 0);
  CHECK(dshc({"check", ".", "--strict"}, launch).status == 1);
  launch.input = kBase;
  CHECK(dshc({"check", "-"}, launch).status == 0);
  launch.input = "use \"a/good.dsh\"";
  CHECK(has(dshc({"check", "-"}, launch).out, "read from a pipe"));
}

TEST_CASE("no output repeats a credential, or a character that a terminal would obey") {
  const Scratch scratch;
  const std::string token = "ghp_" + std::string(18, 'Z') + std::string(18, '7');
  for (const std::string& line : {"setenv T = \"" + token + "\"", "allow read \"~/" + token + "\" oops",
                                  "allow read " + token, "allow read \"~/" + token + "\" # " + token,
                                  std::string("allow connect \"https://me:ZZZZZZ@example.com\"")}) {
    for (const Words& command : std::vector<Words>{{"check"},
                                                   {"check", "--format", "json"},
                                                   {"compile", "-t", "windows", "--report", "-"},
                                                   {"show"},
                                                   {"diff", source_path("docs/examples/agent.dsh")}}) {
      const Result result = scratch.dshc(command[0], kBase + line, {command.begin() + 1, command.end()});
      CHECK_FALSE(has(result.out + result.err, "ZZZZZ"));
      CHECK_FALSE(has(result.out + result.err, "zzzzz"));
      if (command[0] == "check") CHECK(has(result.out, "literal-credential"));
    }
  }
  const Result escaped = scratch.dshc("check", "deny read \"\x1b[2J\" # \x1b]0;x\x07\u202E");
  CHECK(has(escaped.out, "<U+001B>"));
  CHECK_FALSE(has(escaped.out, "\x1b"));
  CHECK_FALSE(has(escaped.out, "\u202E"));
}

TEST_CASE("help, version and targets") {
  CHECK(dshc({"--version"}).out.starts_with("dshc 0."));
  CHECK(dshc({}).status == 2);
  CHECK(has(dshc({"compiel"}).err, "did you mean `compile`?"));
  for (const char* command :
       {"compile", "check", "checks", "explain", "show", "diff", "targets", "run", "verify"}) {
    CHECK(has(dshc({"--help"}).out, command));
    CHECK(has(dshc({command, "--help"}).out, "Examples:"));
  }
  const Result targets = dshc({"targets"});
  for (const std::string& target : all_targets()) CHECK(has(targets.out, target + ": "));
  CHECK(has(targets.out, "never run on macOS"));
}

TEST_CASE("one more deny changes a few lines of a Windows script, which name it and cannot end the data") {
  const Scratch scratch;
  const auto script = [&](const std::string& rule) {
    const std::string policy = "use \"std/base\"\nallow write \"$WORKSPACE\"\n" + rule +
                               "deny write host-code\nallow connect, listen none\n";
    const Result result = scratch.dshc("compile", policy, {"-t", "windows", "--format", "ps1"});
    REQUIRE_MESSAGE(result.status == 0, result.err);
    return result.out;
  };
  const std::string before = script("");
  const std::string after = script("deny read \"'@ caf\xC3\xA9\"\n");
  CHECK(has(after, "\"path\":[\"'@ caf\\u00e9\"]"));
  CHECK(after.find("\n'@", after.find("$Manifest = ConvertFrom-Json @'")) == after.rfind("\n'@"));
  const Words lines = dshc::split(after, '\n');
  CHECK(std::ranges::count_if(lines, [&](const std::string& line) { return !has(before, line); }) < 10);
}

TEST_CASE("a gap's message names a secret among those that it counts, and the JSON lists them all") {
  const Scratch scratch;
  const std::string policy =
      "use \"std/base\"\nallow write \"$WORKSPACE\"\ndeny write host-code\nallow connect, listen none\n";
  const auto check_listed = [](const json& findings) {
    const auto gap = std::find_if(findings.begin(), findings.end(),
                                  [](const json& each) { return each.at("code") == "late-path"; });
    REQUIRE((gap != findings.end()));
    const std::string count = std::to_string(gap->at("related").size() - 1);
    CHECK(has(gap->at("message").get<std::string>(), "(and " + count + " more, including the secret `"));
    CHECK(has(gap->at("related").dump(), ".env`"));
  };
  REQUIRE(scratch.dshc("compile", policy, {"-t", "windows", "--report", scratch / "report"}).status == 0);
  const json report = json::parse(read_file(scratch / "report"));
  check_listed(report.at("gaps"));
  check_schema("report", json::array({report}));
  check_listed(json::parse(scratch.dshc("check", policy, {"-t", "windows", "--format", "json"}).out)
                   .at("diagnostics"));
}

}  // namespace
}  // namespace test
