// Ways in which sandboxes have failed their users, tried on the real kernel as root and as an ordinary user.
#include <doctest/doctest.h>

#include <filesystem>

#include "tests/kernel/confined.hpp"

namespace test {
namespace {

namespace fs = std::filesystem;

/// Plays a scenario under the artifacts for Landlock and bwrap, and under each back end of `dshc run`.
void on_all(const Scenario& scenario) {
  on({"landlock", "bwrap", "run:linux", "run:bwrap", "run:landlock"}, scenario);
}

TEST_CASE("under agent.dsh git works, and secrets and hooks are out of reach") {
  if (!installed("git")) return;
  const Words targets{"bwrap", "run:linux", "run:bwrap", "run:through-bwrap", "run:no-broker"};
  on(targets, [](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant(
        "ws/.env\nws/src/main.c\nhome/.ssh/id_rsa\nhome/.ssh/agent-ci\nhome/.aws/credentials\nhome/.config/"
        "gh/hosts.yml\nhome/Documents/plan");
    scratch.write("ws/.gitignore", ".env\n");
    scratch.write("home/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
    REQUIRE(run({"git", "init", "-q"}, scratch.launch()).status == 0);
    scratch.plant("ws/.git/hooks/pre-push");
    const Confined confined(scratch, target, read_file(source_path("docs/examples/agent.dsh")), user);

    const Result git = confined.shell(
        "echo new >new && git add -A && git commit -qm first && git status --short && git ls-files");
    CHECK(git.out == ".gitignore\nnew\nsrc/main.c\n");
    const std::string home = scratch / "home";
    confined.expect({denied("read", ".env"), denied("read", home + "/.ssh/id_rsa"),
                     denied("read", home + "/.aws/credentials"),
                     denied("read", home + "/.config/gh/hosts.yml"), denied("read", home + "/Documents/plan"),
                     allowed("read", home + "/.ssh/agent-ci")});
    confined.expect({denied("rename", ".git>moved"), denied("rename", ".git/hooks>.git/moved"),
                     denied("create", ".git/hooks/pre-commit"), denied("append", ".git/hooks/pre-push"),
                     denied("append", ".git/config"), denied("remove", ".env"), denied("link", ".env>copy"),
                     denied("create", home + "/x")});
    CHECK(confined.shell("unshare -Urm true || mount -o remount,rw .git/hooks || umount .env").status != 0);
    confined.expect({allowed("create", ".git/x"), allowed("rename", ".git/x>src/x")});
    CHECK_FALSE(fs::exists(scratch / "ws/.git/hooks/pre-commit"));
    CHECK_FALSE(fs::exists(scratch / "ws/.mcp.json"));
  });
}

TEST_CASE("a linked worktree can commit, but not change hooks or its pointer") {
  if (!installed("git")) return;
  on({"bwrap", "run:linux", "run:bwrap"}, [](const std::string& target, const Scratch& scratch, User user) {
    scratch.write("home/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
    REQUIRE(run({"sh", "-c",
                 "git init -q ../main && cd ../main && git commit -q --allow-empty -m a && git worktree add "
                 "-q ../ws"},
                scratch.launch())
                .status == 0);
    scratch.plant("main/.git/hooks/pre-push");
    const Confined confined(scratch, target, "use \"preset/coding-agent\"", user);
    const Result git = confined.shell("echo x >x && git add x && git commit -qm b");
    CHECK(git.status == 0);
    confined.expect({denied("append", ".git"), denied("remove", ".git"),
                     denied("append", scratch / "main/.git/hooks/pre-push")});
  });
}

TEST_CASE("links and renames work across a writable tree") {
  on_all([](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant("ws/a/item\nws/b/");
    Confined(scratch, target, plain("allow write \".\""), user)
        .expect({allowed("link", "a/item>b/link"), allowed("rename", "a/item>b/item")});
  });
}

TEST_CASE("no directory above a protected file can be renamed, and the file cannot be replaced") {
  on_all([](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant("ws/a/b/c/keep\nws/a/b/c/other\nws/free/x");
    const Confined confined(scratch, target, plain("allow write \".\"\ndeny write \"a/b/c/keep\""), user);
    confined.expect({denied("rename", "a>x"), denied("rename", "a/b>a/x"), denied("rename", "a/b/c>a/b/x"),
                     denied("rename", "a/b/c/other>a/b/c/keep"), denied("remove", "a/b/c/keep"),
                     allowed("append", "a/b/c/other"), allowed("create", "free/y")});
  });
}

TEST_CASE("an allow follows a link that the sandbox cannot write, and a deny follows any") {
  on_all([](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant(
        "store/gitconfig\nhome/.gitconfig -> ../store/gitconfig\nprivate/x\nws/docs -> "
        "../private\nws/config/prod\n"
        "ws/.env -> config/prod\nshared/lib/a.key\nshared/lib/a.c\nws/lib -> ../shared/lib\nws/loop -> "
        "loop\nws/self -> .");
    const Confined confined(
        scratch, target,
        plain("allow read \"~/.gitconfig\", \"docs\", \"" +
              scratch / "shared\"\nallow write \".\"\ndeny read \".env\", \"**/*.key\", \"loop\""),
        user);
    CHECK(has(confined.compiled().err, "warning[unsafe-link]"));
    confined.expect({allowed("read", scratch / "home/.gitconfig"),
                     denied("append", scratch / "home/.gitconfig"), denied("read", "docs/x"),
                     denied("read", ".env"), denied("read", "config/prod"), denied("read", "lib/a.key"),
                     allowed("read", "lib/a.c")});
    CHECK(confined.shell("test -d /lib/ && readlink /bin").out == run({"readlink", "/bin"}).out);
  });
}

TEST_CASE("a linked file in a denied directory is protected, and a relative value does not hide a link") {
  on_all([](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant(
        "ws/dotfiles/aws\nws/other\nhome/.aws/credentials -> ../../ws/dotfiles/aws\nprivate/x\nws/out -> "
        "../private");
    const Confined confined(scratch, target, plain("allow write \".\", \"$TMPDIR\"\ndeny read \"~/.aws\""),
                            user, {"-D", "TMPDIR=../ws/out"});
    confined.expect({denied("read", "dotfiles/aws"), denied("read", "out/x"), allowed("read", "other")});
  });
}

TEST_CASE("awkward characters survive") {
  on_all([](const std::string& target, const Scratch& scratch, User user) {
    const std::string name = "my \"new\" app's (v2) [x] $HOME Zoë测试";
    scratch.plant(name + "/a b\n" + name + "/$[é]\"\n" + name + "/line\rbreak.key\nmy/a b");
    const Confined confined(scratch, target, plain(R"(allow write "."; deny read "[$][[]é]""", "*.key")"),
                            user, {"-D", "WORKSPACE=" + (scratch / name)});
    const std::string root = scratch / name;
    confined.expect({allowed("append", root + "/a b"), denied("read", root + "/$[é]\""),
                     denied("read", root + "/line\rbreak.key"), denied("read", scratch / "my/a b")});
  });
}

TEST_CASE("a directory that cannot be listed hides no secret") {
  on_all([](const std::string& target, const Scratch& scratch, User user) {
    // Root can list any directory.
    if (!user && geteuid() == 0) return;
    scratch.plant("ws/dark/a.key\nws/light");
    fs::permissions(scratch / "ws/dark", fs::perms(0311));
    const Confined confined(scratch, target, plain("allow read \".\"\ndeny read \"**/*.key\""), user);
    CHECK(has(confined.compiled().err, "unreadable-directory"));
    confined.expect({denied("read", "dark/a.key"), allowed("read", "light")});
  });
}

TEST_CASE("a missing write-denied name cannot be made, except under bwrap, where that is reported") {
  on_all([](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant("home/.profile");
    const Confined confined(scratch, target,
                            plain("allow write \"~\"\ndeny write \"~/.profile\", \"~/.bash_login\""), user);
    CHECK_FALSE(fs::exists(scratch / "home/.bash_login"));
    CHECK(has(confined.compiled().err, "creatable-path") == target.ends_with("bwrap"));
    if (!target.ends_with("bwrap")) confined.expect({denied("create", scratch / "home/.bash_login")});
  });
}

TEST_CASE("the whole file system can be readable, and nothing writable") {
  on_all([](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant("ws/a\nhome/.ssh/id_rsa\nhome/notes\nhome/Documents/plan");
    const Confined confined(scratch, target, "use \"std/modes\"\nallow connect, listen none", user);
    confined.expect({allowed("read", "a"), allowed("read", "../home/notes"),
                     denied("read", "../home/.ssh/id_rsa"), denied("read", "../home/Documents/plan"),
                     denied("append", "a"), denied("create", "b"), denied("create", "../tmp/x"),
                     allowed("read", "/dev/null")});
    CHECK(confined.shell("cat /proc/self/status").status == 0);
  });
}

TEST_CASE("only the allowed socket file and the allowed port can be reached") {
  on_all([](const std::string& target, const Scratch& scratch, User user) {
    if (!target.ends_with("bwrap") &&
        !available(kernel_abi() >= 10 ? "" : "this kernel lacks Landlock ABI 10"))
      return;
    scratch.plant("run/");
    const Server agent(scratch / "run/agent.sock");
    const Server daemon(scratch / "run/daemon.sock");
    const Server a;
    const Server b;
    // The rule for UDP keeps `run` in the host's network, where a datagram that is sent has got out.
    const std::string port =
        !target.ends_with("bwrap") ? "\nallow connect \"*:" + a.port + "\", \"udp://*:" + b.port + "\"" : "";
    const Confined confined(scratch, target, plain("allow socket \"" + scratch / "run/agent.sock\"" + port),
                            user);
    confined.expect({allowed("socket", scratch / "run/agent.sock"),
                     denied("socket", scratch / "run/daemon.sock"), denied("connect", b.port)});
    if (!target.ends_with("bwrap")) confined.expect({allowed("connect", a.port), denied("udp", a.port)});
    Confined(scratch, target, plain("allow connect, listen any"), user).expect({allowed("connect", b.port)});
  });
}

TEST_CASE("a ruleset for each older ABI loads and holds") {
  on({"landlock"}, [](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant("ws/a\nws/b");
    for (unsigned abi = 1; abi <= kernel_abi(); ++abi) {
      INFO("ABI ", abi);
      const Confined confined(scratch, target, plain("allow write \"a\""), user,
                              {"--abi", std::to_string(abi)});
      confined.expect({allowed("append", "a"), denied("read", "b")});
    }
  });
}

TEST_CASE("Landlock runs only what may be run, and dshc names a loader that may not") {
  on({"landlock", "run:linux", "run:landlock"}, [](const std::string& target, const Scratch& scratch,
                                                   User user) {
    const std::string rest = "allow write, socket, connect, listen, env none\n";
    CHECK(has(
        Confined(scratch, target, rest + kOwnLibraries + "allow read, exec \"/bin/sh\"", user).compiled().err,
        "missing-loader"));
    const Confined confined(scratch, target, "use \"std/system\"\n" + rest + "deny exec \"/bin/cat\"", user);
    CHECK(confined.shell("head -c1 /bin/cat").status == 0);
    CHECK(confined.shell("/bin/cat /etc/passwd").status == 126);
  });
}

}  // namespace
}  // namespace test
