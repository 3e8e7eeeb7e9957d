// bwrap's portable wrapper, with real programs and the machines that it may meet.
#include <doctest/doctest.h>

#include <filesystem>

#include "tests/kernel/travelling.hpp"

namespace test {
namespace {

const std::string kBuild = "use \"preset/ci-build\"\n";

/// Plays `scenario` with the wrapper of `policy`, under each shell, taking turns among the users.
void with_wrapper(const std::string& policy, const std::function<void(Colleague&, const Words&)>& scenario) {
  if (!works_here("bwrap") || !installed("busybox") || !installed("git")) return;
  std::size_t turn = 0;
  for (const Words& shell : wrapper_shells()) {
    INFO("under ", shell.front());
    Colleague colleague(users()[++turn % users().size()]);
    colleague.scratch.write(std::string(Colleague::kHome) + "/.gitconfig",
                            "[user]\nname = Test\nemail = test@example.com\n");
    REQUIRE(colleague.compile(policy, {"-t", "bwrap", "--format", "sh"}).status == 0);
    scenario(colleague, shell);
  }
}

/// `options` are the wrapper's.
void expect_wrapped(const Colleague& colleague, const Words& shell, const Attempts& attempts,
                    const Words& options = {}) {
  check_outcomes(attempts, colleague.wrapped(options + colleague.prober(attempts), shell), "the wrapper",
                 colleague.launch.user);
}

void expect_not_run(const Result& result, const std::string& reason) {
  CHECK(result.status == 125);
  CHECK(result.out.empty());
  CHECK(has(result.err, reason));
}

TEST_CASE("under the starter's wrapper, git and a compiler work, and secrets and hooks are safe") {
  with_wrapper(
      read_file(source_path("driver/authoring/starter.dsh")), [](Colleague& colleague, const Words& shell) {
        colleague.plant(
            "sub/deep/.env\nsub/.env.example\nsub/.env.local -> ../settings\nsettings\n../../.ssh/id_rsa");
        colleague.scratch.write(colleague.workspace + "/sub/a.c", "int main(void) { return 7; }\n");
        REQUIRE(colleague.run({"git", "init", "-q"}).status == 0);
        colleague.launch.directory += "/sub";
        const Result built = colleague.wrapped(
            {"sh", "-ec", "cc a.c -o \"$TMPDIR/a\"; git add a.c; git commit -qm first; pwd; \"$TMPDIR/a\""},
            shell);
        CHECK(built.status == 7);
        CHECK(built.out == colleague.launch.directory + "\n");
        CHECK(has(built.err, "warning[replaceable-link]"));
        expect_wrapped(
            colleague, shell,
            {denied("read", "deep/.env"), allowed("read", ".env.example"), denied("read", "../settings"),
             denied("read", "../../../.ssh/id_rsa"), denied("create", "../.git/hooks/pre-commit"),
             denied("rename", "../.git>../moved"), denied("rename", "deep>moved"), allowed("create", "new")});
      });
}

TEST_CASE("the wrapper is the same wherever it is made, and is clean under shellcheck") {
  if (!installed("shellcheck")) return;
  const std::string policy =
      kBuild +
      "param OUT = \"build\"\nparam WHO from env = \"it's ~\"\nsetenv NAME = \"$WHO $OUT\"\n"
      "allow read \"$OUT/[!a]?\"\ncreate \"$OUT\"\n";
  const Scratch first;
  const Words options{"-t", "bwrap", "--format", "sh", "--portable"};
  const Result made = first.dshc("compile", policy, options);
  CHECK(made.status == 0);
  CHECK(made.out == Scratch().dshc("compile", policy, options).out);
  CHECK(run({"shellcheck", "-"}, {"", made.out, {{"LC_ALL", "C.UTF-8"}}}).status == 0);
}

TEST_CASE("the wrapper takes parameters as run does") {
  const std::string policy = kBuild + R"(param DATA from env = "~/data"
param LABEL from env = "none"
allow read "$DATA"
setenv WHERE = "$LABEL in $DATA"
create "~/made/here"
allow write "~/made/here"
)";
  with_wrapper(policy, [](Colleague& colleague, const Words& shell) {
    colleague.plant(
        ".git/\nsub/\n../../data/x\n../other/x\n../../harness/.credentials.yaml\n../../harness/x");
    expect_wrapped(colleague, shell,
                   {allowed("read", "../../data/x"), denied("read", "../other/x"),
                    allowed("create", "../../made/here/x")});
    const Words show{"sh", "-c", "printf %s \"$WHERE\""};
    CHECK(colleague.wrapped(show, shell).out == "none in " + colleague.scratch / Colleague::kHome + "/data");
    CHECK(colleague.wrapped(Words{"-D", "LABEL=a  *", "-D", "DATA=/opt", "--"} + show, shell).out ==
          "a  * in /opt");
    expect_wrapped(colleague, shell, {denied("read", "../../data/x"), allowed("read", "../other/x")},
                   {"-D", "DATA=../other"});
    colleague.launch.environment["DATA"] = colleague.launch.environment["DSH_HOME"] = "../../harness";
    expect_wrapped(colleague, shell,
                   {allowed("read", "../../harness/x"), denied("read", "../../harness/.credentials.yaml")});
    colleague.launch.environment["LABEL"] = "ghp_" + std::string(36, 'x');
    expect_not_run(colleague.wrapped(show, shell), "looks like a credential");
    expect_not_run(colleague.wrapped({"-D", "WORKSPACE=", "true"}, shell), "is empty");
    expect_not_run(colleague.wrapped({"--help"}, shell), "unknown option");
    expect_not_run(colleague.wrapped({"-D", "DTA=x", "true"}, shell), "-D takes NAME=VALUE");
  });
}

TEST_CASE("in a linked worktree the wrapper grants the main repository, but only if that points back") {
  with_wrapper(kBuild, [](Colleague& colleague, const Words& shell) {
    REQUIRE(
        colleague
            .run({"sh", "-ec", "git init -q; git commit -q --allow-empty -m a; git worktree add -q ../tree"})
            .status == 0);
    const std::string main = colleague.launch.directory;
    colleague.launch.directory += "/../tree";
    CHECK(colleague.wrapped({"git", "commit", "-q", "--allow-empty", "-m", "b"}, shell).status == 0);
    expect_wrapped(colleague, shell, {denied("append", ".git"), denied("append", main + "/.git/config")});
    colleague.scratch.write(colleague.workspace + "/../forged/.git",
                            "gitdir: " + main + "/.git/worktrees/tree\n");
    colleague.launch.directory = main + "/../forged";
    expect_wrapped(colleague, shell, {denied("read", main + "/.git/HEAD")});
  });
}

TEST_CASE("no link or value takes the wrapper to a secret, past an assertion, or beyond a ceiling") {
  const Scratch organisation;
  organisation.write("ceiling.dsh",
                     kBuild + "allow read \"/var/tmp\", \"/tmp\", \"~\" except \"~/payroll\"\n");
  const std::string policy =
      "use \"std/system\"\nallow exec any\nallow write, socket, connect, listen, env none\n"
      "allow read \"~/{keys,diary,pay,plain}\"\nassert deny read \"~/private\"\n"
      "ceiling \"" +
      organisation / "ceiling.dsh" + "\"\n";
  with_wrapper(policy, [](Colleague& colleague, const Words& shell) {
    colleague.launch.directory = colleague.scratch / Colleague::kHome;
    for (const char* entry :
         {".aws/x", "private/x", "payroll/x", "open/x", "keys -> .aws", "diary -> private", "plain -> open"})
      colleague.plant(std::string("../../") + entry);
    expect_wrapped(colleague, shell,
                   {denied("read", "keys/x"), denied("read", "diary/x"), allowed("read", "plain/x")},
                   {"-D", "WORKSPACE=src"});
    colleague.plant("../../pay -> payroll");
    expect_wrapped(colleague, shell, {denied("read", "pay/x")}, {"-D", "WORKSPACE=src"});
  });
}

TEST_CASE("the wrapper follows no link that a command could have planted, and cannot be rewritten by one") {
  with_wrapper(kBuild + "allow read \"vendor\"", [](Colleague& colleague, const Words& shell) {
    colleague.plant("../../payroll/x\nvendor -> ../../payroll");
    colleague.scratch.write(colleague.workspace + "/ci/sandbox.sh", read_file(colleague.artifact));
    const Attempts attempts{denied("read", "vendor/x"), denied("append", "ci/sandbox.sh"),
                            denied("rename", "ci>old")};
    const Result result = colleague.run(shell + Words{"ci/sandbox.sh"} + colleague.prober(attempts));
    check_outcomes(attempts, result, "the wrapper", colleague.launch.user);
    CHECK(has(result.err, "warning[unsafe-link]"));
  });
}

TEST_CASE("the wrapper denies a directory that it cannot search") {
  with_wrapper(kBuild, [](Colleague& colleague, const Words& shell) {
    colleague.plant("closed/.env\nlisted/.env\nblind/.env\nopen/x\nopen/.env");
    const char* script = R"(chmod 000 closed; chmod 400 listed; chmod 100 blind
      "$@" sh -c 'chmod 700 *; cat closed/.env listed/.env blind/.env open/.env open/x' 2>/dev/null; chmod 700 *)";
    const Result result = colleague.run(Words{"sh", "-c", script, "sh"} + shell + Words{colleague.artifact});
    CHECK(has(result.out, "open/x"));
    CHECK_FALSE(has(result.out, ".env"));
  });
}

TEST_CASE("the wrapper says why it cannot keep the working directory, and runs nothing after a failure") {
  with_wrapper(kBuild, [](Colleague& colleague, const Words& shell) {
    const Words wrapper = shell + Words{colleague.artifact};
    const Words echo{"echo", "ran"};
    colleague.plant("../elsewhere/x\ngone/");
    expect_not_run(
        colleague.run(Words{"sh", "-c", "cd gone; rmdir ../gone; exec \"$@\"", "sh"} + wrapper + echo),
        "the working directory has been removed");
    expect_not_run(colleague.run(Words{"sh", "-c", "exec \"$@\" <.", "sh"} + wrapper + echo),
                   "is a directory");
    for (const std::string broken : {"find", "grep"}) {
      const Words masked{"bwrap", "--dev-bind", "/", "/", "--ro-bind", "/dev/null", "/usr/bin/" + broken};
      expect_not_run(colleague.run(masked + wrapper + echo), broken);
    }
    colleague.launch.directory += "/../elsewhere";
    const Result outside =
        colleague.wrapped({"-D", "WORKSPACE=" + colleague.scratch / colleague.workspace, "ls"}, shell);
    CHECK(outside.status == 0);
    CHECK(outside.out.empty());
    CHECK(has(outside.err, "starts in an empty directory"));
    colleague.launch.directory = colleague.scratch / Colleague::kHome;
    expect_not_run(colleague.wrapped(echo, shell), "never taken for WORKSPACE");
  });
}

TEST_CASE("the wrapper takes no program from PATH, and withholds variables from bwrap too") {
  with_wrapper(kBuild + "allow env \"APP_*\"", [](Colleague& colleague, const Words& shell) {
    for (const std::string name : {"find", "bwrap", "env", "grep", "readlink"}) {
      colleague.scratch.write("planted/" + name, "#!/bin/sh\necho planted >&2\n");
      std::filesystem::permissions(colleague.scratch / ("planted/" + name), std::filesystem::perms::all);
    }
    colleague.launch.environment.insert({{"PATH", colleague.scratch / "planted:/usr/bin:/bin"},
                                         {"APP_ok", "two\nlines=kept"},
                                         {"APP_B", "x\nghp_DECOY" + std::string(36, 'x')},
                                         {"odd-name", "DECOY"},
                                         {"other", "DECOY\nAPP_C=DECOY"},
                                         {"real", "DECOY"}});
    const Result result = colleague.wrapped({"/bin/cat", "/proc/1/environ", "/proc/self/environ"}, shell);
    CHECK(has(result.out, "APP_ok=two\nlines=kept"));
    CHECK_FALSE(has(result.out, "DECOY"));
    CHECK(result.err.empty());
  });
}

TEST_CASE("a variable that the policy sets reaches the command, but not bwrap's loader") {
  with_wrapper(kBuild + "setenv LD_LIBRARY_PATH = \"$WORKSPACE/lib\"",
               [](Colleague& colleague, const Words& shell) {
                 colleague.plant("lib/libcap.so.2");
                 const Result result = colleague.wrapped({"printenv", "LD_LIBRARY_PATH"}, shell);
                 CHECK(result.out == colleague.launch.directory + "/lib\n");
               });
}

TEST_CASE("the wrapper makes the directories of create in its private TMPDIR too, with their rights") {
  const std::string rules = "create \"$TMPDIR/a/kept\", \"$TMPDIR/b\"\ndeny write \"$TMPDIR/a/kept\"";
  with_wrapper(kBuild + rules, [](Colleague& colleague, const Words& shell) {
    CHECK(colleague
              .wrapped({"sh", "-c", "cd \"$TMPDIR\"; touch a/x a/kept/x b/x; find . -type f | sort"}, shell)
              .out == "./a/x\n./b/x\n");
  });
}

TEST_CASE("bash's options, descriptors and way of finding a script weaken nothing") {
  with_wrapper(kBuild, [](Colleague& colleague, const Words& /*shell*/) {
    colleague.plant(".env.EXAMPLE\n.git/hooks -> ../missing");
    colleague.scratch.write(colleague.workspace + "/bin/sandbox.sh", read_file(colleague.artifact));
    colleague.launch.environment.insert(
        {{"BASHOPTS", "nocasematch:failglob"}, {"lower", "x"}, {"PATH", "bin:/usr/bin:/bin"}});
    const Attempts attempts{denied("read", ".env.EXAMPLE"), denied("append", "bin/sandbox.sh")};
    const Result result = colleague.run(Words{"bash", "sandbox.sh"} + colleague.prober(attempts));
    check_outcomes(attempts, result, "the wrapper", colleague.launch.user);
    CHECK(has(result.err, "warning[replaceable-link]"));
    expect_not_run(colleague.run({"bash", "-c", "exec bash sandbox.sh echo ran 12<.."}),
                   "descriptor 12 is a directory");
  });
}

TEST_CASE("where all of the host can be read, the wrapper still has a private TMPDIR") {
  with_wrapper("use \"preset/scoped-pentest\"", [](Colleague& colleague, const Words& shell) {
    const Result result = colleague.wrapped(
        {"sh", "-ec", "test -r /etc/passwd; echo kept >\"$TMPDIR/x\"; cat \"$TMPDIR\"/*"}, shell);
    CHECK(result.out == "kept\n");
  });
}

}  // namespace
}  // namespace test
