// init, fmt, build, and check on a repository's files.
#include <doctest/doctest.h>

#include <filesystem>

#include "tests/support/scratch.hpp"

namespace test {
namespace {

constexpr const char* kProject = R"(policies:
  - source: sandbox/é p.dsh
    ceiling: sandbox/org.dsh
    outputs:
      - {target: seatbelt, path: out/deep/a.sb}
      - {target: bwrap, root: image, path: out/a.json, params: {WORKSPACE: /src}}
      - {target: windows, format: ps1, path: out/a.ps1, params: {WORKSPACE: "C:/work"}}
)";

struct Project {
  Scratch scratch;
  Launch launch = scratch.launch();
  std::string policy = kBase + std::string("allow read \"src\"\n");

  Project() {
    scratch.plant("ws/.git/\nws/image/src/src/a.c\nws/image/usr/\n");
    scratch.write("ws/sandbox/é p.dsh", policy);
    scratch.write("ws/sandbox/org.dsh", kBase + std::string("allow read \".\"\n"));
    scratch.write("ws/dshc.yaml", kProject);
  }
  [[nodiscard]] Result operator()(const Words& arguments) const { return dshc(arguments, launch); }
  [[nodiscard]] bool exists(const std::string& path) const {
    return std::filesystem::exists(scratch / ("ws/" + path));
  }
};

TEST_CASE("init writes a policy that is strict and formatted, and never overwrites") {
  for (const Words& preset : {Words{},
                              {"coding-agent"},
                              {"preset/ci-build"},
                              {"read-only-recon"},
                              {"scoped-pentest"},
                              {"full-access-lab"}}) {
    const Project project;
    CHECK(project(Words{"init"} + preset).status == 0);
    CHECK(project({"check", "--strict", "policy.dsh"}).status == 0);
    CHECK(project({"fmt", "--check", "policy.dsh"}).status == 0);
    project.scratch.write("ws/policy.dsh", "mine");
    CHECK(project(Words{"init"} + preset).status == 2);
    CHECK(read_file(project.scratch / "ws/policy.dsh") == "mine");
  }
  CHECK(has(Project()({"init", "coding-agnet"}).err, "did you mean `coding-agent`"));
}

TEST_CASE(
    "preset/ci-build runs the hosted runners' toolchains, and can neither change them nor command the "
    "runner") {
  const Scratch scratch;
  const auto status = [&](const char* os, const char* axis, const char* subject) {
    return scratch.dshc("explain", "use \"preset/ci-build\"", {axis, subject, "--os", os}).status;
  };
  for (const auto& [os, program] :
       {std::pair("linux", "/opt/hostedtoolcache/node/22.11.0/x64/bin/node"),
        std::pair("linux", "/opt/pipx_bin/yamllint"), std::pair("linux", "/opt/java/openjdk/bin/java"),
        std::pair("linux", "/opt/yarn-v1.22.22/bin/yarn"), std::pair("linux", "/usr/local/cargo/bin/cargo"),
        std::pair("macos", "~/hostedtoolcache/go/1.23.2/arm64/bin/go"),
        std::pair("macos", "~/.asdf/shims/ruby"),
        std::pair("windows", "C:/hostedtoolcache/windows/Python/3.12.7/x64/python.exe")}) {
    CHECK(status(os, "exec", program) == 0);
    CHECK(status(os, "write", program) == 1);
  }
  CHECK(status("linux", "write", "/home/runner/work/_temp/_runner_file_commands/set_env") == 1);
  for (const char* variable :
       {"GITHUB_ENV", "GITHUB_TOKEN", "ACTIONS_RUNTIME_TOKEN", "CI_JOB_TOKEN", "CI_REPOSITORY_URL"})
    CHECK(status("linux", "env", variable) == 1);
}

TEST_CASE("fmt rewrites in place as the file was saved, and leaves a broken file alone") {
  const Project project;
  project.scratch.write("ws/a.dsh",
                        "\xEF\xBB\xBF"
                        "ALLOW read 'é'\r\n\r\n\r\n# c\r\n");
  project.scratch.write("ws/b.dsh", "allow   read \"x");
  CHECK(project({"fmt", "--check", "a.dsh"}).status == 1);
  const Result result = project({"fmt", "a.dsh", "b.dsh"});
  CHECK(result.status == 1);
  CHECK(has(result.err, "b.dsh:1:"));
  CHECK(read_file(project.scratch / "ws/a.dsh") ==
        "\xEF\xBB\xBF"
        "allow read \"é\"\r\n\r\n# c\r\n");
  CHECK(read_file(project.scratch / "ws/b.dsh") == "allow   read \"x");
  CHECK(project({"fmt", "--check", "a.dsh"}).status == 0);
  CHECK(dshc({"fmt", "-"}, {"", "deny  read any"}).out == "deny read any\n");
  CHECK(dshc({"fmt", "--check", source_path("stdlib-policies"), source_path("docs/examples")}).status == 0);
}

TEST_CASE("build writes what compile would, and --check notices what is missing or stale") {
  Project project;
  CHECK(project({"build", "--check"}).status == 1);
  CHECK_FALSE(project.exists("out"));
  const Result built = project({"build"});
  REQUIRE(built.status == 0);
  CHECK(read_file(project.scratch / "ws/out/deep/a.sb") ==
        project({"compile", "sandbox/é p.dsh", "-t", "seatbelt"}).out);
  project.launch.directory += "/sandbox";
  CHECK(project({"build", "--check"}).out == "up to date: 3 of 3\n");
  project.scratch.write("ws/out/a.json", "[]");
  const Result stale = project({"build", "--check"});
  CHECK(stale.status == 1);
  CHECK(stale.out.starts_with("../dshc.yaml:6:"));
  CHECK(read_file(project.scratch / "ws/out/a.json") == "[]");
  if (!available(
          run({"/usr/bin/python3", "-c", "import yaml"}).status == 0 ? "" : "python3-yaml is not installed"))
    return;
  check_schema("project",
               json::array({json::parse(
                   run({"/usr/bin/python3", "-c",
                        "import json, sys, yaml; print(json.dumps(yaml.safe_load(sys.stdin.buffer)))"},
                       {"", kProject})
                       .out)}));
}

TEST_CASE("build writes all of its outputs or none") {
  const std::vector<std::tuple<std::string, int, std::string>> cases{
      {"{target: seatbelt, pth: b}", 2, "dshc.yaml:8:28: error[invalid-settings]: unknown key `pth`"},
      {"{target: seatblt, path: b}", 2, "did you mean `seatbelt`"},
      {"{target: bwrap, path: b}", 1, "error[needs-files]"},
      {"{target: seatbelt, root: image, path: b}", 2, "does not look at files"},
      {"{target: seatbelt, path: b, path: c}", 2, "given twice"},
      {"{target: seatbelt, path: [b]}", 2, "must be a string"},
      {"{target: seatbelt, path: b, mode: }", 2, "needs a plain value"},
      {"{target: seatbelt, path: b, mode: none}", 2, "dshc.yaml:8:"},
      {"{target: seatbelt, path: b, params: {X: y}}", 2, "no parameter"},
      {"{target: seatbelt, path: ./out/a.json}", 2, "another output"},
      {"{target: seatbelt, path: sandbox/org.dsh}", 2, "an input"},
      {"{target: seatbelt, path: image}", 2, "not a regular file"},
      {"{target: seatbelt, path: dshc.yaml/b}", 2, "cannot write"},
      {"{target: seatbelt, path: " + std::string(300, 'b') + "}", 2, "too long"},
      {"{target: seatbelt", 2, "not YAML"},
      {"&a [*a]", 2, "alias"},
      {"{target: landlock, root: image, abi: 1, path: b, params: {WORKSPACE: /src}}", 1, "in b, ABI 1"},
  };
  for (const auto& each : cases) {
    const Project project;
    project.scratch.write("ws/dshc.yaml", kProject + ("      - " + std::get<0>(each)));
    const Result result = project({"build"});
    CHECK_MESSAGE(result.status == std::get<1>(each), "the last output of dshc.yaml is ", std::get<0>(each));
    CHECK_MESSAGE(has(result.err, std::get<2>(each)), "the last output of dshc.yaml is ", std::get<0>(each));
    CHECK_FALSE_MESSAGE(project.exists("out"), "the last output of dshc.yaml is ", std::get<0>(each));
  }
  const Project project;
  project.scratch.write("ws/sandbox/é p.dsh", project.policy + "allow write \"src\"\n");
  const Result exceeded = project({"build"});
  CHECK(exceeded.status == 1);
  CHECK(has(exceeded.err, "ceiling-exceeded"));
  CHECK(has(exceeded.err, "dshc.yaml:3:14"));
  CHECK_FALSE(project.exists("out"));
  for (const char* empty : {"", "policies: []"}) {
    project.scratch.write("ws/dshc.yaml", empty);
    CHECK(project({"build", "--check"}).status == 2);
  }
}

TEST_CASE("a module is checked through its users, and a whole policy also on its own") {
  const Project project;
  project.scratch.write("ws/lib/module.dsh", "allow read theirs\n");
  project.scratch.write("ws/user.dsh", kBase + std::string("use \"lib/module.dsh\"\nset theirs = \"src\"\n"));
  CHECK(project({"check", "lib/module.dsh"}).status == 1);
  CHECK(project({"check", "--strict", "."}).status == 0);
  CHECK(project({"check", "--with-users", "lib/module.dsh"}).status == 0);
  project.scratch.write("ws/lib/module.dsh", "assert deny read \"/usr\"\n");
  CHECK(has(project({"check", "--with-users", "lib/module.dsh"}).out, "assertion-failed"));
  project.scratch.write("ws/lib/module.dsh", kBase + std::string("assert allow read \"src\"\n"));
  project.scratch.write("ws/user.dsh", "use \"lib/module.dsh\"\nallow read \"src\"\n");
  CHECK(project({"check", "user.dsh"}).status == 0);
  CHECK(project({"check", "."}).status == 1);
  project.scratch.write("ws/lib/module.dsh", "use \"../user.dsh\"\nallow read none_such\n");
  CHECK(has(project({"check", "."}).out, "cycle"));
}

TEST_CASE("SARIF has rules, related places and fixes that work; GitHub's commands keep text as text") {
  const Project project;
  const std::string text =
      kBase +
      std::string(
          "allow read \"é\", \".\"; deny read \"*.pem\"\nallow read \"~\"\nexpose any because \"x\"\n");
  project.scratch.write("ws/a, b%.dsh", text);
  project.scratch.write(
      "ws/leak.dsh",
      "use \"std/modes\"\nallow connect, listen none\nallow socket any\n# ghp_" + std::string(36, 'x'));
  project.scratch.write("ws/twice.dsh", "set a = none\nset a = any");
  const Result result = project({"check", "a, b%.dsh", "leak.dsh", "none.dsh", "--format", "sarif"});
  const json log = json::parse(result.out);
  check_schema("sarif", json::array({log}));
  const json& found = log["runs"][0];
  CHECK(result.status == 2);
  CHECK(found["invocations"][0]["executionSuccessful"] == false);
  CHECK_FALSE(has(result.out, "ghp_"));
  CHECK(has(project({"check", "twice.dsh", "--format", "sarif"}).out, "\"relatedLocations\":[{"));
  unsigned fixed = 0;
  for (const json& each : found["results"]) {
    CHECK(found["tool"]["driver"]["rules"][each["ruleIndex"].get<std::size_t>()]["id"] == each["ruleId"]);
    CHECK_FALSE(has(each["locations"].dump(), "dshc:"));
    if (each["ruleId"] != "top-level-only") continue;
    ++fixed;
    CHECK(each["fixes"][0]["artifactChanges"][0] ==
          json::parse(R"({"artifactLocation": {"uri": "a%2C%20b%25.dsh"}, "replacements": [{
      "deletedRegion": {"startLine": 3, "startColumn": 32, "endLine": 3, "endColumn": 39}, "insertedContent": {"text": "\"**/*.pem\""}}]})"));
  }
  CHECK(fixed == 1);
  const std::string commands = project({"check", "a, b%.dsh", "--format", "github"}).out;
  CHECK(has(commands,
            "::warning file=a%2C b%25.dsh,line=3,endLine=3,col=32,endColumn=39,title=top-level-only::"));
  CHECK(has(commands, "%0Ahelp: write \"**/*.pem\"\n"));
}

TEST_CASE("the JSON of other tools' design fits its schema") {
  const Project project;
  const auto compiled = [&](const Words& options) {
    project.scratch.write(
        "ws/p.dsh",
        project.policy +
            "allow connect \"*:443\"\naccept old-kernel because \"x\"\naccept network-filter because \"x\"");
    return json::parse(
        project(Words{"compile", "p.dsh", "--root", "image", "-D", "WORKSPACE=/src", "-t"} + options).out);
  };
  check_schema("arguments", {compiled({"bwrap"}), compiled({"landlock", "--format", "landlock-run"})});
  check_schema("landlockconfig", json::array({compiled({"landlock", "--format", "landlockconfig"})}));
}

}  // namespace
}  // namespace test
