// The safety rules of `check`, `diff`, `explain` and `show`: what may not pass for a good answer.
#include "driver/analysis/check.hpp"
#include "driver/analysis/diff.hpp"
#include "driver/analysis/explain.hpp"
#include "driver/analysis/report_file.hpp"
#include "driver/analysis/show.hpp"
#include "driver/gate/gate.hpp"
#include "tests/driver/machine.hpp"

namespace test {
namespace {

using namespace dshc;
using driver::Status;

TEST_CASE_FIXTURE(Machine, "check does not pass if anything went unchecked") {
  CHECK(driver::check(context, {{"."}}).status == Status::kYes);
  host.directory("empty");
  CHECK(driver::check(context, {{"policy.dsh", "empty"}}).status == Status::kCannotAnswer);
  CHECK(driver::check(context, {{"policy.dsh", "absent.dsh"}}).status == Status::kCannotAnswer);
  CHECK(failure_of([&] { driver::check(context, {}); }) == "there is no policy to check");
  host.unlistable = {"/home/u/ws/empty"};
  CHECK(driver::check(context, {{"."}}).status == Status::kCannotAnswer);
}

TEST_CASE_FIXTURE(Machine, "check fails on a warning only with --strict") {
  host.write("policy.dsh", kWorkspacePolicy + kUnusedSet);
  CHECK(driver::check(context, {{"policy.dsh"}}).status == Status::kYes);
  CHECK(driver::check(context, {{"policy.dsh"}, {.strict = true, .quiet = true}}).status == Status::kNo);
}

TEST_CASE_FIXTURE(Machine, "an incomplete file is passed over only if a policy that uses it is checked") {
  host.write("part.dsh", "deny read \"/opt\"\n");
  CHECK(driver::check(context, {{"."}}).status == Status::kNo);
  host.write("policy.dsh", kWorkspacePolicy + "use \"part.dsh\"\n");
  CHECK(driver::check(context, {{"."}}).status == Status::kYes);
  CHECK(driver::check(context, {.paths = {"part.dsh"}, .with_users = true}).status == Status::kYes);

  SUBCASE("so a fault that it causes there is found") {
    host.write("part.dsh", kFailingAssertion);
    CHECK(driver::check(context, {.paths = {"part.dsh"}, .with_users = true}).status == Status::kNo);
  }
  SUBCASE("and files that only use each other are not passed over") {
    host.write("part.dsh", "use \"policy.dsh\"\n");
    host.write("policy.dsh", "use \"part.dsh\"\n");
    CHECK(driver::check(context, {{"."}}).status == Status::kNo);
  }
}

TEST_CASE_FIXTURE(Machine, "check --here does not answer for another system") {
  CHECK(has(failure_of([&] {
              driver::check(context, {.paths = {"policy.dsh"}, .choices = {.os = Os::kMacos}, .here = true});
            }),
            "does not run macos"));
}

struct Comparing : Machine {
  /// Compares kWorkspacePolicy followed by `before` with kWorkspacePolicy followed by `after`.
  Status diff(const std::string& before, const std::string& after, const driver::Choices& choices = {}) {
    host.write("old.dsh", kWorkspacePolicy + before + "\n");
    host.write("new.dsh", kWorkspacePolicy + after + "\n");
    return driver::diff(context, {"old.dsh", "new.dsh", choices}).status;
  }
};

TEST_CASE_FIXTURE(Comparing,
                  "diff fails for a gain and for an exceeded ceiling, and never compares nothing") {
  CHECK(diff("allow read \"/opt\"", "") == Status::kYes);
  CHECK(diff("", "allow read \"/opt\"") == Status::kNo);
  CHECK(diff("allow read \"/opt\"", "allow read \"/opt\"\nceiling \"policy.dsh\"") == Status::kNo);
  CHECK(diff("alow read any", "") == Status::kCannotAnswer);
  CHECK(has(failure_of([&] { diff("", "", {.mode = "absent"}); }), "has no mode `absent`"));
  CHECK(has(failure_of([&] { diff("systems linux", "systems linux", {.os = Os::kMacos}); }),
            "is not meant for macos"));
}

TEST_CASE_FIXTURE(Comparing, "diff fails for a new or broader acceptance of a wider gap, and for no other") {
  const auto accept = [](const std::string& what) { return "accept " + what + " because \"a test\""; };
  const std::string modes = "mode a {}\nmode b {}\ndefault mode a\n";
  struct Change {
    std::string before;
    std::string after;
    Status wanted;
  };
  host.write("part.dsh", accept("nested-deny") + "\n");
  const std::vector<Change> changes{
      {"", accept("nested-deny"), Status::kNo},
      {"", accept("network-filter for \"example.com:443\""), Status::kNo},
      {"", "use \"part.dsh\"", Status::kNo},
      {accept("nested-deny"), accept("exec-filter"), Status::kNo},
      {accept("nested-deny on landlock"), accept("nested-deny on landlock, linux"), Status::kNo},
      {accept("nested-deny on landlock"), accept("nested-deny"), Status::kNo},
      {accept("nested-deny for \"a\""), accept("nested-deny"), Status::kNo},
      {accept("nested-deny for \"a/b\""), accept("nested-deny for \"a\""), Status::kNo},
      {"set s = \"a\"\n" + accept("nested-deny for s"),
       "set s = \"a\", \"b\"\n" + accept("nested-deny for s"), Status::kNo},
      {"param P = \"/a\"\n" + accept("nested-deny for \"$P\""),
       "param P = \"/b\"\n" + accept("nested-deny for \"$P\""), Status::kNo},
      {"when macos { " + accept("network-filter") + " }", accept("network-filter"), Status::kNo},
      {modes + "when mode a { " + accept("nested-deny") + " }", modes + accept("nested-deny"), Status::kNo},

      {accept("nested-deny"), "", Status::kYes},
      {accept("nested-deny"), "accept nested-deny because \"another reason\"", Status::kYes},
      {accept("nested-deny"), "use \"part.dsh\"", Status::kYes},
      {accept("nested-deny"), accept("nested-deny on landlock for \"a\""), Status::kYes},
      {accept("nested-deny for \"a\""), accept("nested-deny for \"a/b\""), Status::kYes},
      {accept("nested-deny on landlock") + "\n" + accept("nested-deny on linux"), accept("nested-deny"),
       Status::kYes},
      {"", accept("nested-deny on seatbelt"), Status::kYes},
      {"", accept("missing-path"), Status::kYes},
      {"", accept("late-path"), Status::kYes},
  };
  for (const Change& change : changes)
    CHECK_MESSAGE(diff(change.before, change.after) == change.wanted, "from:\n", change.before, "\nto:\n",
                  change.after, "\n", said.text);

  CHECK(diff("", accept("network-filter on seatbelt"), {.os = Os::kMacos}) == Status::kNo);
  CHECK(diff("", accept("network-filter on seatbelt"), {.os = Os::kLinux}) == Status::kYes);
}

TEST_CASE_FIXTURE(Machine, "explain denies what a link, the real home or a ceiling takes away") {
  host.write("/home/u/.ssh/id_rsa", "decoy");
  host.link("key", "/home/u/.ssh/id_rsa");
  host.write("/etc/ceiling.dsh", kWorkspacePolicy + "allow read \"/home\"\n");
  host.write("policy.dsh",
             kWorkspacePolicy + "allow read \"/home\", \"/opt\"\nceiling \"/etc/ceiling.dsh\"\n");
  const auto may_read = [&](const std::string& path, std::optional<Os> os = std::nullopt) {
    return driver::Explainer::open(context, {"policy.dsh", {.os = os}})
        ->ask(Axis::kRead, path, false)
        .value()
        .answer.decision.allowed;
  };
  CHECK(may_read("main.c"));
  CHECK_FALSE(may_read("key"));
  CHECK_FALSE(may_read("/opt/tool"));
  // With `--os` parameters are symbolic, but this path still lies in the machine's own home.
  CHECK(may_read("/home/u/notes", Os::kLinux));
  CHECK_FALSE(may_read("/home/u/.ssh/id_rsa", Os::kLinux));
}

TEST_CASE_FIXTURE(Machine, "on a Mac too, explain follows links and starts at the current directory") {
  host.system = Os::kMacos;
  host.write("/home/u/.ssh/id_rsa", "decoy");
  host.link("src/key", "/home/u/.ssh/id_rsa");
  host.link("/tmp/to-workspace", "/home/u/ws");
  host.write("policy.dsh", kWorkspacePolicy + "deny read \"src/private\"\n");
  host.context.directory += "/src";
  const auto explainer = driver::Explainer::open(context, {"../policy.dsh"});
  const auto may_read = [&](const std::string& path) {
    return explainer->ask(Axis::kRead, path, false).value().answer.decision.allowed;
  };
  CHECK(may_read("main.c"));
  CHECK(may_read("/tmp/new"));
  CHECK_FALSE(may_read("PRIVATE"));
  CHECK_FALSE(may_read("key"));
  CHECK_FALSE(may_read("/tmp/to-workspace/src/private"));
}

TEST_CASE_FIXTURE(Machine, "explain is not misled by another name for the workspace") {
  host.link("/home/u/other-name", "ws");
  host.write("private/key", "decoy");
  host.write("policy.dsh", kWorkspacePolicy + "allow read \"/home\"\ndeny read \"private\"\n");
  host.context.directory += "/private";
  for (const Os os : {Os::kLinux, Os::kMacos}) {
    host.system = os;
    const auto explainer = driver::Explainer::open(
        context, {"../policy.dsh", {.values = {{"WORKSPACE", "/home/u/other-name"}}}});
    const auto may_read = [&](const std::string& path) {
      return explainer->ask(Axis::kRead, path, false).value().answer.decision.allowed;
    };
    INFO(name_of(os));
    CHECK_FALSE(may_read("key"));
    CHECK_FALSE(may_read("/home/u/ws/private/key"));
    CHECK(may_read("../key"));
  }
}

TEST_CASE_FIXTURE(Machine, "check --here says what it leaves out on a Mac") {
  CHECK(driver::check(context, {.paths = {"policy.dsh"}, .here = true}).status == Status::kYes);
  CHECK(said.text.empty());
  host.system = Os::kMacos;
  CHECK(driver::check(context, {.paths = {"policy.dsh"}, .here = true}).status == Status::kYes);
  CHECK(has(said.text, "does not examine links or permissions"));
}

TEST_CASE_FIXTURE(Machine, "show gives no outline of a policy that exceeds its ceiling") {
  CHECK(driver::show(context, {"policy.dsh"}).has_value());
  host.write("wide.dsh", kWorkspacePolicy + "allow read \"/opt\"\nceiling \"policy.dsh\"\n");
  CHECK_FALSE(driver::show(context, {"wide.dsh"}).has_value());
  CHECK(has(said.text, "[ceiling-exceeded]"));
}

TEST_CASE_FIXTURE(Machine,
                  "check finds what only a target or this machine's files show, and refuses a stray value") {
  host.write("policy.dsh",
             kWorkspacePolicy +
                 "allow connect \"example.com:443\"\nallow read \"/opt/tools\"\nassert deny read \"/srv\"\n");
  host.directory("/srv/tools");
  host.link("/opt/tools", "/srv/tools");
  CHECK(driver::check(context, {{"policy.dsh"}}).status == Status::kYes);
  CHECK(driver::check(context, {.paths = {"policy.dsh"}, .targets = {TargetId::kSeatbelt}}).status ==
        Status::kNo);
  CHECK(driver::check(context, {.paths = {"policy.dsh"}, .here = true}).status == Status::kNo);
  CHECK(failure_of([&] {
          driver::check(context, {{"policy.dsh"}, {{{"STRAY", "/"}}}});
        }) == "the policy has no parameter `STRAY`");
}

TEST_CASE_FIXTURE(Comparing, "diff does not compare two files that have nothing in common") {
  host.write("profile.sb", "(version 1)\n(deny default)\n");
  host.write("policy.dsh", kWorkspacePolicy + "systems linux\n");
  CHECK(failure_of([&] {
          driver::diff(context, {"profile.sb", "policy.dsh"});
        }) == "the two files have no system in common");
  CHECK(failure_of([&] { driver::diff(context, {"-", "-"}); }) == "standard input can hold only one policy");
}

TEST_CASE_FIXTURE(Comparing, "a question that runs out of budget has no answer") {
  // A run of `?` after a `*` doubles the states of a search with each character.
  const std::string run_of(20, '?');
  const std::string rule = "allow read \"/opt/*[ab]" + run_of + "\" except \"/opt/*a" + run_of + "\"";
  SUBCASE("diff") { CHECK(diff("", rule + ", \"/opt/*b" + run_of + "\"") == Status::kCannotAnswer); }
  SUBCASE("show") {
    host.write("policy.dsh", kWorkspacePolicy + rule + "\n");
    CHECK_FALSE(driver::show(context, {"policy.dsh"}).has_value());
  }
  CHECK(has(said.text, "[analysis-limit]"));
}

TEST_CASE_FIXTURE(Machine, "a report replaces no policy and no dshc.yaml, even through a link") {
  host.link("latest.html", "policy.dsh");
  for (const std::string path : {"policy.dsh", "new.dsh", "dshc.yaml", "latest.html"}) {
    CHECK(failure_of([&] { driver::save_report(context, path, "report", {}); }) ==
          "writing `" + path + "` would overwrite a policy");
  }
  CHECK(host.text("policy.dsh") == kWorkspacePolicy);
}

TEST_CASE_FIXTURE(Machine, "the gate's report replaces no file that the gate has looked at") {
  // This git has an empty base, so nothing is compared.
  host.write("/usr/bin/git", "", 0755);
  host.programs = [](const std::vector<std::string>& command, const std::string& /*directory*/) {
    if (command.back() == "--show-toplevel") return ProgramResult{0, "/home/u/ws\n", ""};
    const bool lists_files = std::ranges::count(command, "-z") != 0;
    return ProgramResult{0, lists_files ? "" : "c0ffee\n", ""};
  };
  host.write("dshc.yaml",
             "policies:\n  - source: policy.dsh\n    outputs:\n      - {target: seatbelt, path: out.sb}\n");
  host.write("out.sb", "(version 1)\n");
  host.write("profile.sb", "(version 1)\n(deny default)\n");
  const driver::GateResult result = driver::gate(context, {"main", {"profile.sb"}});
  for (const std::string path : {"dshc.yaml", "out.sb", "profile.sb"}) {
    CHECK(failure_of([&] { driver::save_report(context, path, "report", result.inputs); }) ==
          "writing `" + path + "` would overwrite a policy");
  }
  driver::save_report(context, "report.txt", "report", result.inputs);
  CHECK(host.text("report.txt") == "report");
}

TEST_CASE_FIXTURE(Machine, "a compiled profile's warnings can be accepted, and are not dropped silently") {
  const std::string profile =
      "; Made by dshc.\n(version 1)\n(deny default)\n(allow file-read* (subpath \"/usr\"))\n";
  host.write("p.sb", profile);
  const auto codes = [&] {
    Words names;
    const driver::CheckResult result = driver::check(context, {{"p.sb"}});
    for (const Diagnostic& finding : std::get<driver::CheckedPolicy>(result.entries.at(0)).findings)
      names.emplace_back(name_of(finding.code));
    return names;
  };
  CHECK(codes() == Words{"partly-read"});
  SUBCASE("an acceptance applies") {
    host.write("dshc.yaml", "accept: [{file: p.sb, code: root-unreadable, because: a test}]\n");
    CHECK(std::ranges::count(codes(), "ineffective-rule") == 0);
  }
  SUBCASE("an acceptance that does not apply is reported") {
    host.write("dshc.yaml", "accept: [{file: p.sb, code: hook-writable, because: a test}]\n");
    CHECK(std::ranges::count(codes(), "ineffective-rule") == 1);
  }
  SUBCASE("an edit that shows brings them back") {
    host.write("p.sb", profile + "(allow process-exec (with no-sandbox) (literal \"/usr/bin/true\"))\n");
    CHECK(std::ranges::count(codes(), "root-unreadable") == 1);
  }
}

TEST_CASE_FIXTURE(Machine, "check leaves out of a search what is excluded, and says so") {
  host.write("tests/good.dsh", kWorkspacePolicy);
  host.write("tests/bad/a.dsh", kWorkspacePolicy + kFailingAssertion);
  host.write("tests/bad/.claude/settings.json", "{");
  driver::CheckRequest search{.paths = {"."}, .agents = true};
  CHECK(driver::check(context, search).status != Status::kYes);
  SUBCASE("by an option") { search.excluded = {"./tests/bad/"}; }
  SUBCASE("by the project") { host.write("dshc.yaml", "exclude: [tests/bad]\n"); }
  SUBCASE("by a project beneath") { host.write("tests/dshc.yaml", "exclude: [bad]\n"); }
  SUBCASE("by a project above") {
    host.write("dshc.yaml", "exclude: [tests/bad]\n");
    search.paths = {"tests"};
  }
  CHECK(driver::check(context, search).status == Status::kYes);
  CHECK(has(said.text, "`tests/bad` is excluded"));
  search.paths = {"tests/bad"};
  CHECK(driver::check(context, search).status != Status::kYes);
}

TEST_CASE_FIXTURE(Machine, "an exclusion hides nothing but the path that it names beneath its project") {
  host.write("bad/a.dsh", kWorkspacePolicy + kFailingAssertion);
  host.link("sub/link", "../bad");
  for (const std::string path : {"../bad", "/home/u/ws/bad", "..", "link"}) {
    host.write("sub/dshc.yaml", "exclude: [\"" + path + "\"]\n");
    CHECK_MESSAGE(driver::check(context, {{"."}}).status == Status::kNo, path);
  }
  host.write("dshc.yaml", "exclude: [bad, policy.dsh]\n");
  CHECK(driver::check(context, {{"."}}).status == Status::kCannotAnswer);
}

}  // namespace
}  // namespace test
