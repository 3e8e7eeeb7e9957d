// `dshc run` on the real kernel, as root and as an ordinary user. scenarios_test.cpp tests `dshc run` too.
#include <doctest/doctest.h>

#include <filesystem>

#include "tests/kernel/confined.hpp"

namespace test {
namespace {

namespace fs = std::filesystem;

/// Plays a scenario under each back end of `dshc run`.
void on_each(const Scenario& scenario) { on({"run:linux", "run:bwrap", "run:landlock"}, scenario); }

/// Runs a shell script outside the sandbox. In the script, `"$@" COMMAND` runs COMMAND inside the sandbox.
Result around(const Confined& confined, const std::string& script) {
  return run(Words{"sh", "-c", script, "sh"} + confined.wrapper(), confined.launch());
}

TEST_CASE("arguments, streams and statuses pass through") {
  on_each([](const std::string& target, const Scratch& scratch, User user) {
    scratch.write("ws/data", "");
    const Confined confined(scratch, target, plain("allow read \".\""), user, {"-q"});
    const Words odd{"", "a b", "--mode", "--", "\xFF\n", "$HOME"};
    Launch launch = confined.launch();
    launch.input = "in";
    const Result echoed =
        run(confined.wrapper() +
                Words{"sh", "-c", "printf '[%s]' \"$@\"; cat; pwd; echo oops >&2; exit 42", "sh"} + odd,
            launch);
    CHECK(echoed.out == "[][a b][--mode][--][\xFF\n][$HOME]in" + (scratch / "ws\n"));
    CHECK(echoed.status == 42);
    CHECK(echoed.err.ends_with("oops\n"));
    CHECK(confined.shell("kill -SEGV $$").status == 139);
    CHECK(confined.shell("yes | head -n1").err == confined.compiled().err);
    CHECK(run(confined.wrapper() + Words{"no-such-command"}, launch).status == 127);
    CHECK(run(confined.wrapper() + Words{"./data"}, launch).status == 126);
    CHECK(around(confined, "\"$@\" cat <&-").status == 1);
  });
}

TEST_CASE("when dshc fails, the status is 125 and the command has not run") {
  const Scratch scratch;
  const std::string good = plain("allow write \".\"\n");
  const std::vector<std::pair<std::string, Words>> cases{
      {"alow", {}},
      {"allow write \".\"", {}},
      {good + "allow connect \"example.com:443\"", {"--target", "landlock"}},
      {good + "param X\nallow read \"$X\"", {}},
      {good + "param X\nsetenv Y = \"$X\"", {}},
      {good + "systems macos", {}},
      {good + "create \"junk\"\nassert deny write \"junk\"", {}},
      {good + "mode a\nmode b unconfined because \"x\"", {"--mode", "b"}},
      {good, {"--target", "seatbelt"}},
      {good, {"--strict"}},
      {good, {"--no-such-option"}},
  };
  for (const auto& each : cases) {
    const Result result = scratch.dshc("run", each.first, each.second + Words{"--", "touch", "marker"});
    CHECK(result.status == 125);
    CHECK(has("\n" + result.err, "\ndshc: "));
    CHECK(fs::is_empty(scratch / "ws"));
    CHECK(fs::is_empty(scratch / "tmp"));
  }
  CHECK(scratch.dshc("run", good).status == 125);
}

TEST_CASE("a back end is chosen by trying it, and never a weaker one than the policy needs") {
  on({"run:linux"}, [](const std::string& /*target*/, const Scratch& scratch, User user) {
    scratch.write("stub/bwrap",
                  "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n");
    scratch.write("old/bwrap", "#!/bin/sh\necho 'bwrap: Unknown option --perms' >&2; exit 1\n");
    scratch.write("liar/bwrap", "#!/bin/sh\nexit 0\n");
    scratch.write("ws/bin/bwrap", "#!/bin/sh\n: >\"" + (scratch / "outside/planted\"\n"));
    for (const char* stub : {"stub", "old", "liar", "ws/bin"})
      fs::permissions(scratch / stub + "/bwrap", fs::perms(0755));
    scratch.plant("outside/\nrun/");
    const std::string binary = scratch.install("dshc");
    Launch launch = scratch.launch(user);
    const auto attempt = [&](const std::string& path, const std::string& rules, const Words& options,
                             const std::string& lack = "namespaces") {
      scratch.write("policy.dsh", plain("allow write \".\"\n" + rules));
      scratch.give_to(user);
      launch.environment["PATH"] = path;
      return run((lack.empty() ? Words{} : lacking(scratch, lack)) + Words{binary, "run", "../policy.dsh"} +
                     options +
                     Words{"--", "/bin/sh", "-c",
                           "echo ran; [ $PPID = 1 ] && echo enclosed; echo >../outside/marker"},
                 launch);
    };
    for (const char* path : {"stub", "liar", "nowhere"}) {
      INFO("the only directory on PATH is ", path);
      CHECK(attempt(scratch / path, "", {}, "").out == "ran\nenclosed\n");
      const Result fallback = attempt(scratch / path, "deny read \"**/*.key\"", {});
      CHECK(fallback.out == "ran\n");
      CHECK(has(fallback.err, "Landlock alone, since"));
    }
    const Result blocked = attempt(scratch / "stub", "", {"-t", "linux"});
    CHECK(blocked.status == 125);
    CHECK(has(blocked.err, "uid map"));
    CHECK(has(blocked.err, "AppArmor"));
    CHECK(has(attempt(scratch / "old", "", {"-t", "bwrap"}).err, "too old"));
    const Result unheld = attempt(scratch / "stub", "allow socket \"/run/a.sock\"", {"--abi", "6"});
    CHECK(unheld.status == 125);
    CHECK(unheld.out.empty());
    CHECK(has(unheld.err, "old-kernel"));
    CHECK(has(unheld.err, "uid map"));
    const Result planted = attempt(scratch / "ws/bin:/usr/bin:/usr/local/bin", "", {}, "mount-api");
    CHECK(planted.out == "ran\nenclosed\n");
    CHECK(fs::is_empty(scratch / "outside"));
  });
}

TEST_CASE("every Landlock ABI holds files, sockets and the network, with the seccomp filter's help") {
  on({"run:landlock", "run:linux"}, [](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant("ws/mine\nshared/theirs");
    const Server tcp;
    const Server other;
    const Server file(scratch / "shared/decoy.sock");
    const Server abstract("@" + scratch.root());
    const std::string rules = "allow write \".\"\nallow read \"" + (scratch / "shared\"\n");
    for (unsigned abi = target == "run:linux" ? 2 : 1; abi <= kernel_abi(); ++abi) {
      INFO("ABI ", abi);
      const Words masked{"--abi", std::to_string(abi)};
      Confined(scratch, target, plain(rules), user, masked)
          .expect({allowed("append", "mine"), denied("truncate", "../shared/theirs"),
                   denied("socket", "../shared/decoy.sock"), denied("socket", "@" + scratch.root()),
                   denied("connect", tcp.port), allowed("try", "stream-pair"),
                   denied("try", "foreign-pair")});
      std::string port_rule = "allow connect \"*:" + tcp.port + "\"";
      if (target == "run:linux") {
        // The network is private, so any other kind of socket leads nowhere; see transparent.py.
        Confined(scratch, target, plain(rules + port_rule), user, masked)
            .expect({allowed("connect", tcp.port), denied("connect", other.port),
                     denied("socket", "@" + scratch.root())});
        // A rule for UDP keeps the command in the host's network, once Landlock can filter that.
        if (abi < 10) continue;
        port_rule += ", \"udp://*:" + other.port + "\"";
      }
      const Confined port(scratch, target, plain(rules + port_rule), user, masked);
      if (abi < 4) {
        CHECK(port.compiled().status == 125);
        CHECK(has(port.compiled().err, "old-kernel"));
        continue;
      }
      port.expect({allowed("connect", tcp.port), denied("connect", other.port), denied("udp", tcp.port),
                   denied("try", "mptcp"), denied("try", "listen"), denied("socket", "@" + scratch.root())});
      for (const char* pair : {"datagram-pair", "raw-pair"})
        port.expect({abi < 9 ? denied("try", pair) : allowed("try", pair)});
    }
  });
}

TEST_CASE(
    "capabilities, namespaces, io_uring, inherited descriptors and the policy itself are out of reach") {
  on_each([](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant("private/x");
    scratch.write("ws/part.dsh", "allow write \".\"");
    const Confined confined(scratch, target, plain("use \"ws/part.dsh\"\nallow connect, listen any"), user);
    confined.expect({denied("try", "io_uring"), denied("try", "raw"), denied("try", "userns"),
                     denied("append", "part.dsh"), denied("remove", "part.dsh")});
    CHECK(confined.shell("grep CapEff /proc/self/status").out == "CapEff:\t0000000000000000\n");
    CHECK(around(confined, "\"$@\" ls /proc/self/fd 7<../private 8<../private/x").out == "0\n1\n2\n3\n");
    CHECK(around(confined, "\"$@\" true <../private").status == 125);
    // $0 is a process outside the sandbox: the shell that starts dshc.
    CHECK(around(confined,
                 "ulimit -n 99; \"$@\" sh -c 'prlimit --nofile=50 --pid $0; ulimit -n 60; ulimit -n' $$; "
                 "ulimit -n")
              .out == "60\n99\n");
  });
}

TEST_CASE("variables are filtered by name and by value, and setenv comes after") {
  on_each([](const std::string& target, const Scratch& scratch, User user) {
    const Confined confined(
        scratch, target,
        plain("allow env \"LANG\", \"APP_*\"\ndeny env secrets\nexpose env \"APP_URL\" because \"x\"\n"
              "param LEVEL = \"low\"\nsetenv MODE = \"$LEVEL [$] ~\""),
        user);
    Launch launch = confined.launch();
    launch.environment.insert({{"LANG", "C"},
                               {"DEPLOY_PASS", "decoy-value"},
                               {"APP_ID", "a\n" + decoy_token()},
                               {"APP_URL", "db://u:p@h"},
                               {"MODE", "x"}});
    CHECK(run(confined.wrapper() + Words{"env"}, launch).out == "APP_URL=db://u:p@h\nLANG=C\nMODE=low $ ~\n");
    CHECK_FALSE(
        has(run(confined.wrapper() + Words{"sh", "-c", "cat /proc/$PPID/environ /proc/$PPID/cmdline"}, launch)
                .out,
            "decoy-value"));
  });
}

TEST_CASE("an unconfined default mode lifts everything but the filter on variables") {
  const Scratch scratch;
  scratch.write("policy.dsh", "use \"preset/full-access-lab\"");
  Launch launch = scratch.launch();
  launch.environment["GH_TOKEN"] = "decoy";
  CHECK(dshc({"run", "../policy.dsh", "--", "sh", "-c", "echo \"[$GH_TOKEN]\" >~/anywhere"}, launch).status ==
        0);
  CHECK(read_file(scratch / "home/anywhere") == "[]\n");
}

TEST_CASE("create makes directories, but not through a link that the sandbox could have planted") {
  on_each([](const std::string& target, const Scratch& scratch, User user) {
    const std::string rules = "allow read \".\"\nallow write \"out/reports\"\n";
    CHECK(has(Confined(scratch, target, plain(rules), user).compiled().err, "out/reports` does not exist"));
    Confined(scratch, target, plain(rules + "create \"out/reports\""), user)
        .expect({allowed("create", "out/reports/a"), denied("create", "out/b")});
    scratch.plant("ws/link -> ../home");
    CHECK(
        Confined(scratch, target, plain("allow write \".\"\ncreate \"link/new\""), user).compiled().status ==
        125);
    CHECK(fs::is_empty(scratch / "home"));
  });
}

TEST_CASE("without the broker, a write-denied name that appears is reported") {
  on({"run:bwrap", "run:no-broker"}, [](const std::string& target, const Scratch& scratch, User user) {
    const Confined confined(scratch, target, plain("allow write \".\"\ndeny write \".mcp.json\""), user);
    CHECK(has(confined.shell("echo >.mcp.json").err, ".mcp.json` appeared during the run"));
  });
}

TEST_CASE("the temporary directory stays until the reports have looked at it") {
  on({"run:no-broker"}, [](const std::string& target, const Scratch& scratch, User user) {
    const std::string policy = plain("allow write \"$TMPDIR\", \"" + scratch / "tmp" +
                                     "\"\ndeny write \"$TMPDIR/x\"\nallow env \"TMPDIR\"");
    for (const Words& options : {Words{}, Words{"--audit", "audit"}}) {
      const Confined confined(scratch, target, policy, user, options);
      for (int round = 0; round < 8; ++round)
        CHECK(has(confined.shell("echo >$TMPDIR/x").err, "/x` appeared during the run"));
    }
    CHECK(has(read_file(scratch / "ws/audit"), "\"exit\""));
    CHECK_FALSE(has(read_file(scratch / "ws/audit"), "\"removed\""));
  });
}

TEST_CASE("a warning that cannot be written after the command has run leaves the command's status") {
  on({"run:no-broker"}, [](const std::string& target, const Scratch& scratch, User user) {
    const Confined confined(scratch, target, plain("allow write \".\"\ndeny write \"x\""), user, {"-q"});
    // The reader of standard error closes the pipe once the command has started, and only then does the
    // command make `x`, of which dshc warns.
    const Result result = around(confined,
                                 "exec 3>&1; { \"$@\" sh -c 'echo go >&2; until [ -e closed ]; do sleep "
                                 "0.02; done; : >x; exit 7' 2>&1; "
                                 "echo $? >&3; } | { grep -q '^go'; exec <&-; : >closed; }");
    CHECK(result.out == "7\n");
    CHECK(fs::exists(scratch / "ws/x"));
  });
}

TEST_CASE("no process or file outlives a run, even a killed one") {
  on_each([](const std::string& target, const Scratch& scratch, User user) {
    const Confined confined(scratch, target, plain("allow write \"$TMPDIR\"\nallow env \"TMPDIR\""), user,
                            {"-q"});
    const std::string work =
        "mkdir -p $TMPDIR/a/b && chmod 0 $TMPDIR/a && stat -c %a $TMPDIR && { setsid sleep 100 & }";
    // `cat` sees the end of the pipe only when every process that holds the pipe has ended, the `sleep` too.
    CHECK(around(confined, "\"$@\" sh -c '" + work + "' | timeout 20 cat && echo closed").out ==
          "700\nclosed\n");
    CHECK(fs::is_empty(scratch / "tmp"));
    const Result killed =
        around(confined,
               "mkfifo ../pipe; \"$@\" sh -c '" + work +
                   "; sleep 100' >../pipe & exec <../pipe; read -r line; kill -KILL $!;"
                   "timeout 20 cat && timeout 20 sh -c 'while [ -n \"$(ls ../tmp)\" ]; do sleep 0.05; done'");
    CHECK(killed.status == 0);
  });
}

TEST_CASE("killing the caller's process group ends what has left it") {
  on_each([](const std::string& target, const Scratch& scratch, User user) {
    const Confined confined(scratch, target, plain("allow write \".\""), user, {"-q"});
    // `cat` reads the named pipe until the last process that holds the pipe has ended, so a process that
    // survived the kill would get to print `survived`.
    const Result result =
        around(confined,
               "mkfifo fifo; setsid \"$@\" sh -c 'setsid sh -c \": >up; sleep 20; echo survived\" & sleep "
               "20' >fifo & "
               "p=$!; exec <fifo; until [ -e up ]; do sleep 0.05; done; kill -9 -$p; cat; echo ended");
    CHECK(result.out == "ended\n");
  });
}

TEST_CASE("a policy that is named through a link that the command could replace is refused") {
  const Scratch scratch;
  scratch.write("policy.dsh", plain("allow write \".\""));
  scratch.link("ws/link.dsh", "../policy.dsh");
  const Result result = dshc({"run", "link.dsh", "--", "true"}, scratch.launch());
  CHECK(result.status == 125);
  CHECK(has(result.err, "could replace"));
}

TEST_CASE("below ABI 9 a policy can choose its own Unix sockets over the seccomp filter") {
  if (!works_here("run:linux") || !installed("/usr/bin/python3")) return;
  const Words manager{
      "--abi", "4", "--", "/usr/bin/python3", "-c", "import multiprocessing; multiprocessing.Manager()"};
  const std::string policy = plain("allow write \"$TMPDIR\"\nallow env \"TMPDIR\"\n");
  CHECK(Scratch().dshc("run", policy, manager).status == 1);
  CHECK(Scratch().dshc("run", policy + "accept socket-file because \"x\"", manager).status == 0);
}

TEST_CASE("the command can change neither an organisation's module nor the dshc.yaml that leads to it") {
  on_each([](const std::string& target, const Scratch& scratch, User user) {
    scratch.write("dshc.yaml",
                  "module-path: ws/modules\npolicies: [{source: policy.dsh, ceiling: ws/top.dsh}]");
    scratch.write("ws/modules/acme/base.dsh", plain("allow write \"" + scratch.root() + "\""));
    scratch.write("ws/top.dsh", plain("allow write any"));
    scratch.plant("ws/free/x");
    Confined(scratch, target, "use \"acme/base.dsh\"", user)
        .expect({allowed("append", "free/x"), denied("append", "modules/acme/base.dsh"),
                 denied("append", "top.dsh"), denied("rename", "modules>free/moved"),
                 denied("append", "../dshc.yaml"), denied("remove", "../dshc.yaml")});
  });
}

TEST_CASE("in read-only mode nothing is writable, not even /dev/null") {
  on({"run:linux", "run:landlock"}, [](const std::string& target, const Scratch& scratch, User user) {
    const Confined confined(scratch, target, "use \"std/modes\"\nallow connect, listen none", user);
    confined.expect({allowed("read", "/dev/null"), denied("append", "/dev/null"),
                     denied("create", "/dev/shm/" + fs::path(scratch.root()).filename().string()),
                     denied("create", "x")});
    CHECK(confined.shell("echo >$TMPDIR/x").status != 0);
  });
}

TEST_CASE("a policy that hides /proc still runs") {
  on_each([](const std::string& target, const Scratch& scratch, User user) {
    for (const char* rules : {"deny read \"/proc\"", "allow read any\ndeny read \"/proc\""}) {
      Confined(scratch, target, plain(rules), user)
          .expect({denied("read", "/proc/self/status"), allowed("read", "/etc/passwd")});
    }
  });
}

TEST_CASE("signals, Ctrl-C, job control and the window's size reach the command, and it cannot type") {
  if (!installed("/usr/bin/python3")) return;
  on_each([](const std::string& target, const Scratch& scratch, User user) {
    scratch.write("terminal.py", read_file(source_path("tests/kernel/terminal.py")));
    const Confined confined(scratch, target, plain(""), user, {"-q"});
    const Result result =
        run(Words{"/usr/bin/python3", "../terminal.py", scratch / "bin/dshc_prober"} + confined.wrapper(),
            confined.launch());
    CHECK(result.out == "signals\njobs\nshell\ntyping\nreopening\n");
  });
}

TEST_CASE("under preset/coding-agent real tools work") {
  for (const char* tool : {"git", "gcc", "make", "/usr/bin/python3", "node"}) {
    if (!installed(tool)) return;
  }
  on({"run:linux", "run:live"}, [](const std::string& target, const Scratch& scratch, User user) {
    scratch.write("home/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
    scratch.write("ws/main.c", "int main(void) { return 0; }\n");
    scratch.plant("home/.cargo/registry/\nhome/.cargo/bin/fmt\nhome/docs/");
    REQUIRE(run({"sh", "-c",
                 "git init -q -b main ../main && cd ../main && git commit -q --allow-empty -m a && git "
                 "worktree add -q -b topic ../tree &&"
                 "git commit -q --allow-empty -m b && mv ../tree/.git ../ws && git worktree repair ../ws"},
                scratch.launch())
                .status == 0);
    const Confined confined(scratch, target, "use \"preset/coding-agent\"", user);
    for (const char* script : {
             "git add -A && git commit -qm c && git rebase -q main && test -z \"$(git status --porcelain)\" "
             "&& test $(git rev-list --count HEAD) = 3",
             "make main && ./main",
             "/usr/bin/python3 -m venv v && v/bin/python -c 'import multiprocessing as m; assert "
             "m.Pool(2).map(abs, [-1]) == [1]; m.Manager().list()'",
             "node -e 'require(\"fs\").writeFileSync(\"a\", require(\"child_process\").execSync(\"echo a\"));"
             "require(\"net\").createServer().listen(0, \"127.0.0.1\", () => process.exit(0))'",
             "flock ~/.cargo/registry/lock true && ! touch ~/docs/x && ! touch ~/.cargo/bin/fmt",
         }) {
      // Below Landlock ABI 9, dshc's seccomp filter refuses the Unix socket that Python's Manager needs.
      if (has(script, "Manager") && !available(kernel_abi() >= 9 ? "" : "this kernel lacks Landlock ABI 9"))
        continue;
      const Result result = confined.shell(script);
      CHECK(result.status == 0);
    }
  });
}

TEST_CASE("a project that is too large for bwrap is a diagnostic there, and never gets a weaker sandbox") {
  if (!works_here("run:linux")) return;
  const Scratch scratch;
  const std::string policy = plain("allow write \".\"\ndeny read \".git/worktrees/*/config\"");
  for (int i = 0; i < 2700; ++i) {
    if (i == 300) CHECK(Confined(scratch, "run:bwrap", policy, std::nullopt).compiled().status == 0);
    scratch.write("ws/.git/worktrees/" + std::string(100, 'w') + std::to_string(i) + "/config", "x");
  }
  const Words command{
      binary_path("dshc"), "run", "../policy.dsh", "--", "sh", "-c", "cat .git/*/*/config; echo $PPID"};
  CHECK(run(command, scratch.launch()).out == "1\n");
  const Result through_bwrap = run(lacking(scratch, "mount-api") + command, scratch.launch());
  CHECK(through_bwrap.status == 125);
  CHECK(has(through_bwrap.err, "target-limit"));
}

}  // namespace
}  // namespace test
