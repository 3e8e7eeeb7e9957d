// The safety rules of `compile` and `build`: which artifacts are made, and which files they may replace.
#include "driver/compile/compile.hpp"

#include "driver/compile/build.hpp"
#include "tests/driver/machine.hpp"

namespace test {
namespace {

using namespace dshc;
using driver::Status;

/// A rule that Seatbelt can hold only by opening the port to every host.
const std::string kNamedHost = "allow connect \"example.com:443\"\n";

struct Compiling : Machine {
  Compiling() {
    host.write("out", "the earlier artifact");
    host.write("report.json", "the earlier report");
  }

  Status compile() { return driver::compile(context, files, artifact); }

  driver::CompileFiles files{"policy.dsh", "out", "report.json"};
  driver::ArtifactRequest artifact{TargetId::kSeatbelt};
};

TEST_CASE_FIXTURE(Compiling, "compile writes the artifact and the report") {
  CHECK(compile() == Status::kYes);
  CHECK(has(host.text("out"), "(deny default"));
  CHECK(has(host.text("report.json"), R"("ok": true)"));
}

TEST_CASE_FIXTURE(Compiling,
                  "compile keeps the earlier artifact, and replaces the earlier report, when it refuses") {
  Status wanted = Status::kNo;
  SUBCASE("an error of the policy") { host.write("policy.dsh", kWorkspacePolicy + kFailingAssertion); }
  SUBCASE("a wider gap") { host.write("policy.dsh", kWorkspacePolicy + kNamedHost); }
  SUBCASE("a wider gap that is accepted for another target") {
    host.write("policy.dsh",
               kWorkspacePolicy + kNamedHost + "accept network-filter on bwrap because \"a test\"\n");
  }
  SUBCASE("an unconfined mode") { host.write("policy.dsh", "use \"preset/full-access-lab\"\n"); }
  SUBCASE("a warning, with --strict") {
    host.write("policy.dsh", kWorkspacePolicy + kUnusedSet);
    artifact.choices.strict = true;
  }
  SUBCASE("a missing policy") {
    files.policy = "absent.dsh";
    wanted = Status::kCannotAnswer;
  }
  SUBCASE("an artifact that would replace the policy") {
    files.output = "policy.dsh";
    wanted = Status::kCannotAnswer;
  }
  SUBCASE("an option that the target would ignore") {
    artifact.root = "/";
    wanted = Status::kCannotAnswer;
  }
  SUBCASE("a Linux target on another system") {
    host.system = Os::kMacos;
    artifact.target = TargetId::kBwrap;
    wanted = Status::kCannotAnswer;
  }
  SUBCASE("another system's own root as the Linux file system") {
    host.system = Os::kMacos;
    artifact.target = TargetId::kBwrap;
    artifact.root = "/";
    wanted = Status::kCannotAnswer;
  }
  CHECK_MESSAGE(compile() == wanted, said.text);
  CHECK(host.text("out") == "the earlier artifact");
  CHECK(has(host.text("report.json"), R"("ok": false)"));
}

TEST_CASE_FIXTURE(Compiling, "compile writes no artifact if the report cannot be written") {
  host.unwritable = {"/home/u/ws/report.json"};
  CHECK(compile() == Status::kCannotAnswer);
  CHECK(host.text("out") == "the earlier artifact");
}

TEST_CASE_FIXTURE(Compiling, "compile works when the current directory has been removed") {
  host.context.directory.clear();
  host.standard_input = kWorkspacePolicy;
  files = {"-", "/tmp/out", "/tmp/report.json"};
  CHECK_MESSAGE(compile() == Status::kYes, said.text);
  CHECK(has(host.text("/tmp/out"), "(deny default"));
}

TEST_CASE_FIXTURE(Compiling, "compile writes neither file if they are one") {
  files.report = "./out";
  CHECK(compile() == Status::kCannotAnswer);
  CHECK(host.text("out") == "the earlier artifact");
}

TEST_CASE_FIXTURE(Compiling, "compile overwrites none of the policy's files") {
  const std::string policy = kWorkspacePolicy + "use \"part.dsh\"\n";
  host.write("policy.dsh", policy);
  host.write("part.dsh", "# a part\n");
  SUBCASE("with the artifact, by another name") {
    host.link("alias", "policy.dsh");
    files.output = "alias";
    CHECK(compile() == Status::kCannotAnswer);
  }
  SUBCASE("with the report") {
    files.report = "part.dsh";
    CHECK(compile() == Status::kCannotAnswer);
  }
  SUBCASE("with the report of a failure that comes before loading") {
    files.report = "part.dsh";
    driver::fail_compilation(context, files, "seatbelts", Failure("unknown target"));
  }
  CHECK(host.text("policy.dsh") == policy);
  CHECK(host.text("part.dsh") == "# a part\n");
}

TEST_CASE_FIXTURE(Compiling, "compile does not replace a tool's file that holds other settings") {
  host.write("policy.dsh", kWorkspacePolicy + "accept dropped-rule because \"a test\"\n");
  artifact.target = TargetId::kClaude;
  host.write("out", R"({"model": "mine"})");
  CHECK(compile() == Status::kCannotAnswer);
  CHECK(host.text("out") == R"({"model": "mine"})");
  host.write("out", R"({"sandbox": {}})");
  CHECK_MESSAGE(compile() == Status::kYes, said.text);
}

TEST_CASE_FIXTURE(Compiling, "a quiet compile still says that the artifact allows more than the policy") {
  artifact.target = TargetId::kBwrap;
  artifact.choices.quiet = true;
  CHECK(compile() == Status::kYes);
  CHECK(has(said.text, "[late-path]"));
  CHECK_FALSE(has(said.text, "[missing-path]"));
}

TEST_CASE_FIXTURE(Compiling, "an artifact that needs no files takes nothing from the machine") {
  REQUIRE(compile() == Status::kYes);
  CHECK_FALSE(has(host.text("out"), "/home/u"));
}

/// Has a project of two policies, each with one output in a directory that does not exist yet.
struct Building : Machine {
  Building() {
    host.write("second.dsh", kWorkspacePolicy);
    describe("");
  }

  /// `more` follows the `source` of the second policy.
  void describe(const std::string& more, const std::string& second_output = "out/second.sb") {
    host.write("dshc.yaml",
               "policies:\n  - {source: policy.dsh, outputs: [{target: seatbelt, path: out/first.sb}]}\n"
               "  - {source: second.dsh, " +
                   more + "outputs: [{target: seatbelt, path: " + second_output + "}]}\n");
  }

  Status build(bool check_only = false) { return driver::build(context, {.check_only = check_only}).status; }
};

TEST_CASE_FIXTURE(Building, "build writes what compile does, and --check fails until it has") {
  CHECK(build(true) == Status::kNo);
  CHECK_FALSE(host.exists("out"));
  CHECK(build() == Status::kYes);
  CHECK(build(true) == Status::kYes);

  REQUIRE(driver::compile(context, {"policy.dsh"}, {TargetId::kSeatbelt}) == Status::kYes);
  CHECK(host.text("out/first.sb") == host.standard_output);
  host.write("out/first.sb", host.standard_output + "(allow default)\n");
  CHECK(build(true) == Status::kNo);
}

TEST_CASE_FIXTURE(Building, "build writes nothing if one policy is refused") {
  std::string wanted;
  SUBCASE("for a wider gap") {
    host.write("second.dsh", kWorkspacePolicy + kNamedHost);
    wanted = "[network-filter] in out/second.sb";
  }
  SUBCASE("for exceeding the project's ceiling") {
    host.write("second.dsh", kWorkspacePolicy + "allow read \"/opt\"\n");
    describe("ceiling: policy.dsh, ");
    wanted = "[ceiling-exceeded]";
  }
  SUBCASE("for an error in the project's ceiling") {
    host.write("ceiling.dsh", "alow read any\n");
    describe("ceiling: ceiling.dsh, ");
    wanted = "[unknown-word]";
  }
  SUBCASE("for being another tool's file, with the advice that compile gives") {
    host.write("srt.json", R"({"filesystem": {"denyRead": []}})");
    host.write("dshc.yaml",
               "policies: [{source: srt.json, outputs: [{target: seatbelt, path: out/x.sb}]}]\n");
    wanted = "make a policy of it with `dshc import`";
  }
  CHECK(build() == Status::kNo);
  CHECK(has(said.text, wanted));
  CHECK_FALSE(host.exists("out"));
}

TEST_CASE_FIXTURE(Building, "build leaves nothing behind if one output cannot be written") {
  std::string wanted;
  SUBCASE("for lack of permission") {
    host.unwritable = {"/home/u/ws/out/second.sb"};
    wanted = "dshc.yaml:3:";
  }
  SUBCASE("since it is a device") {
    describe("", "/dev/null");
    wanted = "is not a regular file";
  }
  SUBCASE("since it is an input") {
    describe("", "policy.dsh");
    wanted = "is also an input or another output";
  }
  SUBCASE("since it is the other output") {
    describe("", "./out/../out/first.sb");
    wanted = "is also an input or another output";
  }
  CHECK(has(failure_of([&] { build(); }), wanted));
  CHECK_FALSE(host.exists("out"));
  CHECK(host.text("policy.dsh") == kWorkspacePolicy);
}

TEST_CASE_FIXTURE(Building, "a build of nothing is not up to date") {
  host.write("dshc.yaml", "policies: []\n");
  CHECK(build(true) == Status::kCannotAnswer);

  // The search for a project file stops at the top of the repository.
  host.remove("dshc.yaml");
  host.write("/home/u/dshc.yaml", "policies: []\n");
  CHECK(failure_of([&] { build(true); }) == "there is no `dshc.yaml` here or above");
}

TEST_CASE_FIXTURE(Building, "build refuses a project file that it would have to guess about") {
  std::string wanted;
  SUBCASE("a misspelt key") {
    describe("cieling: policy.dsh, ");
    wanted = "unknown key `cieling`";
  }
  SUBCASE("a root for a target that needs no files") {
    host.write("dshc.yaml",
               "policies: [{source: policy.dsh, outputs: [{target: windows, root: /, path: out/x}]}]\n");
    wanted = "does not look at files";
  }
  CHECK(build() == Status::kCannotAnswer);
  CHECK(has(said.text, wanted));
  CHECK_FALSE(host.exists("out"));
}

TEST_CASE_FIXTURE(Building, "no artifact, report or log replaces an unrelated policy or a dshc.yaml") {
  const std::string text = "# by hand\n";
  host.write("other/a.dsh", text);
  host.write("other/dshc.yaml", text);
  host.link("/opt/alias", "/home/u/ws/other/a.dsh");
  for (const std::string path : {"other/a.dsh", "other/dshc.yaml", "/opt/alias"}) {
    INFO(path);
    CHECK(driver::compile(context, {"policy.dsh", path}, {TargetId::kSeatbelt}) == Status::kCannotAnswer);
    CHECK(driver::compile(context, {"policy.dsh", "-", path}, {TargetId::kSeatbelt}) ==
          Status::kCannotAnswer);
    describe("", path);
    CHECK(has(failure_of([&] { build(); }), "would overwrite a policy"));
    request.audit = path;
    CHECK(has(run(), "not run: cannot write the audit log"));
  }
  CHECK(host.text("other/a.dsh") == text);
  CHECK(host.text("other/dshc.yaml") == text);
}

TEST_CASE_FIXTURE(Building,
                  "a quiet build shows the gaps that allow more, and a quiet comparison only what fails it") {
  CHECK(driver::build(context, {.quiet = true}).status == Status::kYes);
  CHECK(has(said.text, "[shared-ipc]"));
  said.text.clear();
  CHECK(driver::build(context, {.check_only = true, .quiet = true}).status == Status::kYes);
  CHECK(said.text == "");
  host.write("second.dsh", kWorkspacePolicy + kNamedHost);
  CHECK(driver::build(context, {.check_only = true, .quiet = true}).status == Status::kNo);
  CHECK(has(said.text, "[network-filter]"));
}

}  // namespace
}  // namespace test
