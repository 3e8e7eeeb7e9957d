// `dshc run --live`, which serves the project to the sandbox through FUSE, so that denies also hold for files
// that appear later. Here "the host" is whatever changes the project from outside the sandbox.
#include <doctest/doctest.h>
#include <unistd.h>

#include <filesystem>
#include <sstream>

#include "tests/kernel/confined.hpp"

namespace test {
namespace {

std::string live_policy() {
  return plain(
      "allow write \"$WORKSPACE\"\ndeny read \"**/.env\", \"vault\" except \"vault/open\"\n"
      "deny write \"**/.git/{hooks,config}\", \".mcp.json\"\ndeny exec \"**/*.no\"");
}

/// A script that runs each of `checks`, a shell command that must succeed, and prints those that fail. The
/// word `host` is no check: there the script waits for a step outside the sandbox. The script ends by
/// printing `done`.
std::string failures_of(const Words& checks) {
  std::string script = "cd \"$PWD\"\n";
  for (std::size_t i = 0; i < checks.size(); ++i) {
    const std::string complaint =
        "check " + std::to_string(i + 1) + " should succeed, but failed: " + checks[i];
    script += checks[i] == "host"
                  ? "host\n"
                  : "( " + checks[i] + " ) >/dev/null || echo " + as_shell_word(complaint) + "\n";
  }
  return script + "echo done";
}

/// A check that repeats `check` for up to five seconds, until it succeeds. dshc tells the kernel about a
/// change on the host a moment after the change, and until then the sandbox may see what the kernel has
/// cached.
std::string soon(const std::string& check) {
  return "for i in $(seq 500); do " + check + " && exit; sleep 0.01; done; false";
}

/// Runs `checks` in the sandbox. At each `host` among them, the next of `steps` runs outside the sandbox.
void require_checks(const Confined& confined, const Words& checks, const Words& steps = {},
                    CallSite caller = CallSite::here()) {
  const Result result = confined.in_turns(failures_of(checks), steps);
  if (result.out != "done\n")
    ADD_FAIL_CHECK_AT(caller.file, caller.line,
                      "the checks in the sandbox should print only `done`, but printed:\n",
                      as_block(result.out));
}

TEST_CASE("denies hold for files that appear, are saved by rename, or are missing") {
  on({"run:live"}, [](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant("ws/.env\nws/.git/config\nws/a/file\nws/vault/key\nws/vault/open/file");
    const Confined confined(scratch, target, live_policy(), user);
    CHECK_FALSE(has(confined.compiled().err, "late-path"));
    CHECK_FALSE(has(confined.compiled().err, "creatable-path"));
    CHECK(has(confined.compiled().err, "[unsearched-link]"));
    require_checks(confined,
                   {"! cat .env",
                    "cat .git/config",
                    "! cat a/.env",
                    "host",
                    "! cat a/.env",
                    "! cat .env",
                    "! echo x >>.git/config",
                    "! truncate -s 0 .git/config",
                    "! chmod 777 .git/config",
                    "! touch .mcp.json",
                    "! mkdir .git/hooks",
                    "! mkfifo .mcp.json",
                    "! ln -s a/file .mcp.json",
                    "! ln a/file .mcp.json",
                    "! mv a/file .mcp.json",
                    "! ls -A . a | grep env",
                    "! ls vault",
                    "! cat vault/key",
                    "cat vault/open/file",
                    "cp /bin/true t.ok && ./t.ok",
                    "cp /bin/true t.no && ! ./t.no",
                    "! ln t.no t"},
                   {"echo s >a/.env; sed -i s/e/f/ .env .git/config"});
    CHECK(read_file(scratch / "ws/.git/config") == "ws/.git/config\n");
    CHECK_FALSE(std::filesystem::exists(scratch / "ws/.mcp.json"));
  });
}

TEST_CASE("accepting unsearched-link for one deny does not silence it for the others") {
  on({"run:live"}, [](const std::string& target, const Scratch& scratch, User user) {
    const std::string policy =
        plain("allow write \".\"\ndeny read \"a\"\naccept unsearched-link for \"a\" because \"no links\"\n");
    const auto warns = [&](const std::string& text) {
      const Result result = Confined(scratch, target, text, user).compiled();
      REQUIRE_MESSAGE(result.status == 0, result.err);
      return has(result.err, "[unsearched-link]");
    };
    CHECK_FALSE(warns(policy));
    CHECK(warns(policy + "deny read \"b\""));
  });
}

TEST_CASE("space can be reserved, and a file without a name can be given any that may be written") {
  if (!installed("/usr/bin/python3")) return;
  on({"run:live", "run:linux", "run:landlock"},
     [](const std::string& target, const Scratch& scratch, User user) {
       scratch.write("ws/save.py", R"(import os, sys
file = os.open(".", os.O_TMPFILE | os.O_WRONLY, 0o640)
os.write(file, b"saved")
os.posix_fallocate(file, 0, 4096)
os.link(f"/proc/self/fd/{file}", sys.argv[1], dst_dir_fd=os.open(".", os.O_RDONLY))
os.fchmod(file, 0o600)
)");
       const Confined confined(scratch, target, plain("allow write \".\"\ndeny write \"**/kept\""), user);
       CHECK(confined.shell("/usr/bin/python3 save.py free && fallocate -l 8192 free").status == 0);
       CHECK(read_file(scratch / "ws/free") == "saved" + std::string(8187, '\0'));
       CHECK(confined.shell("/usr/bin/python3 save.py kept").status == 1);
       CHECK_FALSE(std::filesystem::exists(scratch / "ws/kept"));
     });
}

TEST_CASE("a file that the host keeps saving is never stale, and one that is open keeps its protection") {
  if (!installed("/usr/bin/python3")) return;
  on({"run:live"}, [](const std::string& target, const Scratch& scratch, User user) {
    // For an ordinary user, the saving would be done by root; see with_fuse().
    if (user) return;
    scratch.plant("ws/data\nws/kept");
    scratch.write("save.py", R"(import os
while not os.path.exists("done"):
    for name in ("data", "kept"):
        with open("next", "w") as file:
            file.write("ws/data")
        os.rename("next", name)
)");
    scratch.write("ws/use.py", R"(import errno, os
free, kept = (os.open(name, os.O_RDONLY) for name in ("data", "kept"))
try:
    for _ in range(2000):
        assert open("data").read() == "ws/data" and os.stat("data").st_size == 7
        os.chmod("data", 0o644)
    os.fchmod(free, 0o600)
    os.fchmod(kept, 0o600)
except OSError as error:
    print(errno.errorcode[error.errno], oct(os.fstat(free).st_mode)[-3:])
open("done", "w")
)");
    const Confined confined(scratch, target, plain("allow write \".\"\ndeny write \"kept\""), user);
    const Result result =
        run(Words{"sh", "-c", "timeout 60 /usr/bin/python3 ../save.py & \"$@\"; wait", "sh"} +
                confined.wrapper() + Words{"/usr/bin/python3", "use.py"},
            confined.launch());
    CHECK(result.out == "EROFS 600\n");
  });
}

TEST_CASE("no rename or link reaches a denied name") {
  on({"run:live"}, [](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant("ws/.git/config\nws/a/b/.env\nws/c/file\noutside/file");
    require_checks(
        Confined(scratch, target, live_policy(), user),
        {"! mv -T .git g", "! mv -T a z", "! mv a/b/.env e", "! ln a/b/.env e", "! ln .git/config e",
         "! rm -f .git/config", "ln -s a/b/.env l && ! cat l", "mkdir -p x/hooks && ! mv -T x c/.git",
         "! ln -s ../x c/.git", "ln -s ../x c/y && ! mv -T c/y c/.git", "ln -s ../outside o && ! cat o/file",
         "mv c d && cat d/file", "host", "! cat d/file 2>&1 | grep outside",
         "! echo x >d/new || ! test -e o/new"},
        {"mv d gone && ln -s ../outside d"});
    CHECK_FALSE(std::filesystem::exists(scratch / "outside/new"));
  });
}

TEST_CASE("a link through which a denied name leads is kept, even in a directory that holds no deny") {
  on({"run:live"}, [](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant("ws/guarded -> sub/link\nws/sub/link -> ../kept/file\nws/sub/other\nws/kept/file");
    require_checks(Confined(scratch, target, plain("allow write \".\"\ndeny write \"guarded\""), user),
                   {"! rm -f sub/link", "! mv -T sub/other sub/link", "! echo x >>guarded", "rm sub/other"});
    CHECK(read_file(scratch / "ws/guarded") == "ws/kept/file\n");
  });
}

TEST_CASE("no name is served in a directory until it is known not to ignore case") {
  on({"run:live"}, [](const std::string& target, const Scratch& scratch, User user) {
    // Root can read the flags of any directory.
    if (!user && geteuid() == 0) return;
    scratch.plant("ws/.env");
    const std::string system = run({"stat", "-f", "-c", "%T", scratch / "ws"}, scratch.launch()).out;
    const bool has_no_such_flag =
        std::ranges::count(Words{"xfs\n", "btrfs\n", "zfs\n", "nfs\n"}, system) != 0;
    require_checks(
        Confined(scratch, target, live_policy(), user),
        {"mkdir -m 300 dark", "test -d dark", has_no_such_flag ? "touch dark/file" : "! touch dark/file",
         "chmod 700 dark", "touch dark/file"});
  });
}

TEST_CASE("a spinning reader sees none of 200 secrets") {
  on({"run:live"}, [](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant("ws/a/\nspare/");
    const Result result =
        Confined(scratch, target, live_policy(), user)
            .in_turns(
                "(until [ -e stop ]; do for f in a/.env a/open; do read -r line <$f && echo $line; done; "
                "done 2>/dev/null | sort -u) & host; wait",
                {"for i in $(seq 100); do rm -f a/.env; echo secret >a/.env; echo secret >../spare/new; mv "
                 "../spare/new a/.env; echo plain >a/open; done; sleep 0.2; touch stop"});
    // The line from the allowed file proves that the reader was running while the secrets came and went.
    CHECK(result.out == "plain\n");
  });
}

TEST_CASE("the host's changes show, whatever was cached") {
  on({"run:live"}, [](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant("ws/edited\nws/saved\nws/removed\nws/d/old");
    require_checks(Confined(scratch, target, live_policy(), user),
                   {"ls -lR . && cat edited saved removed d/old && ! cat added", "host", "grep more edited",
                    "grep fresh saved", "! cat removed", soon("cat added"), soon("test \"$(ls d)\" = new"),
                    "host", soon("test \"$(ls d | wc -l)\" = 2"), soon("test $(stat -c %a edited) = 700")},
                   {"echo ' and more' >>edited; sed -i s/saved/fresh/ saved; rm -r removed d; mkdir d; touch "
                    "added d/new",
                    "touch d/newer; chmod 700 edited"});
  });
}

TEST_CASE("locks hold against the host, and mappings, databases and unlinked files work") {
  if (!installed("/usr/bin/python3")) return;
  on({"run:live"}, [](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant("ws/lock");
    const auto python = [](const std::string& code) {
      return "/usr/bin/python3 -c 'import fcntl, mmap, os, sqlite3, tempfile; " + code + "'";
    };
    const std::string range = python("fcntl.lockf(open(\"lock\", \"a\"), fcntl.LOCK_EX | fcntl.LOCK_NB)");
    require_checks(Confined(scratch, target, live_policy(), user),
                   {"host", "! flock -n lock true", "! flock -w 0.1 lock true", "! " + range, "host",
                    "flock lock true", soon(range), range,
                    python("f = open(\"mapped\", \"w+b\"); f.truncate(9); m = mmap.mmap(f.fileno(), 9); m[:] "
                           "= b\"by a page\"; m.flush()"),
                    python("d = sqlite3.connect(\"db\"); d.executescript(\"pragma journal_mode=wal; create "
                           "table t(a); insert into t values (1)\"); assert "
                           "sqlite3.connect(\"db\").execute(\"select a from t\").fetchall()"),
                    python("f = tempfile.TemporaryFile(dir=\".\"); f.write(b\"ab\"); f.truncate(1); "
                           "os.fchmod(f.fileno(), 0o400); assert os.fstat(f.fileno()).st_size == 1"),
                    "mkdir many && cd many && seq 3000 | xargs touch && test $(ls | sort -u | wc -l) = 3000 "
                    "&& /bin/pwd && cd .. && rm -r many"},
                   {"mkfifo ../held ../free; " +
                        python("f = open(\"lock\", \"a\"); fcntl.flock(f, fcntl.LOCK_EX); fcntl.lockf(f, "
                               "fcntl.LOCK_EX); open(\"../held\", \"w\").close(); open(\"../free\").read()") +
                        " & cat ../held",
                    ": >../free"});
    CHECK(read_file(scratch / "ws/mapped") == "by a page");
  });
}

TEST_CASE(
    "open files and current directories outlive their names, and a read lock does not open for writing") {
  if (!installed("/usr/bin/python3")) return;
  on({"run:live"}, [](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant("ws/gone\nws/d/file");
    std::filesystem::copy("/bin/true", scratch / "ws/tool");
    const Result result =
        Confined(scratch, target, live_policy(), user)
            .in_turns(
                "exec 4<gone; rm gone; cat /dev/fd/4; ! (echo x >/dev/fd/4) || echo written\n"
                "(cd d; host; " +
                    soon("cat file") +
                    ")\n"
                    "/usr/bin/python3 -c 'import fcntl; f = open(\"tool\"); fcntl.lockf(f, fcntl.LOCK_SH); "
                    "input(\"turn\\n\")'",
                {"mv d moved; sleep 0.1", "./tool && echo ran"});
    CHECK(result.out == "ws/gone\nws/d/file\nran\n");
  });
}

TEST_CASE("links can be made in a workspace that lies inside the served tree") {
  on({"run:live"}, [](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant("ws/.git/modules/");
    for (const std::string& outer : Words{"allow read any", "allow write \"" + scratch.root() + "\""}) {
      require_checks(
          Confined(scratch, target, live_policy() + "\ndeny write \".git/modules/**/hooks\"\n" + outer, user),
          {"ln -s x l && rm l", "! ln -s ../../x .git/modules/m"});
    }
  });
}

TEST_CASE("only what holds a deny is served, and the host has no mount") {
  on({"run:live"}, [](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant("ws/free/\nws/held/");
    require_checks(Confined(scratch, target,
                            plain("allow write \"$WORKSPACE\", \"$TMPDIR\"\ndeny read \"held/key\""), user),
                   {"stat -fc %T held | grep fuse", "! stat -fc %T free \"$TMPDIR\" /usr | grep fuse",
                    "touch free/a held/a", "host"},
                   {"grep \" $PWD \" /proc/self/mounts"});
  });
}

TEST_CASE("if the FUSE server dies, access fails") {
  on({"run:live"}, [](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant("ws/file\nws/.env");
    require_checks(Confined(scratch, target, live_policy(), user),
                   {"cat file", "host", soon("! cat file"), "! cat .env", "! touch new"},
                   {"kill -9 $(pgrep -x dshc-live -P \"$(pgrep -x dshc -P $$)\")"});
  });
}

TEST_CASE("a denial whose path has become a loop of links is marked, and the status is the command's") {
  on({"run:live"}, [](const std::string& target, const Scratch& scratch, User user) {
    const Result result = Confined(scratch, target, live_policy(), user, {"--mark-denials"})
                              .shell("mkdir out; echo x >out/.env; rmdir out; ln -s out out; exit 7");
    CHECK(result.status == 7);
    CHECK(has(result.err, "[sandbox: file access denied under default mode]"));
    CHECK(has(result.err, scratch / "ws/out/.env: refused, but the rule responsible cannot be found"));
    CHECK(has(result.err, "is a loop of links"));
  });
}

TEST_CASE("the denials of --live are marked and logged with their rules") {
  on({"run:live"}, [](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant("ws/.env");
    const Result result =
        Confined(scratch, target, live_policy(), user, {"--mark-denials", "--audit", scratch / "log"})
            .shell("cat .env 2>/dev/null");
    CHECK(has(result.err, "read " + scratch / "ws/.env: denied by " + scratch / "policy.dsh:7"));
    std::istringstream lines(read_file(scratch / "log"));
    json denials;
    for (json event; (lines >> std::ws).peek() == '{' && lines >> event;) {
      if (event["event"] == "denial") denials.push_back(event);
    }
    REQUIRE(denials.size() == 1);
    CHECK(denials[0]["path"] == scratch / "ws/.env");
    CHECK(denials[0]["rule"] == scratch / "policy.dsh:7");
    check_schema("audit", denials);
  });
}

TEST_CASE("verify --live probes files that are made after launch, saved by rename, or missing") {
  on({"run:live"}, [](const std::string& /*target*/, const Scratch& scratch, User user) {
    Launch launch = scratch.launch(user);
    scratch.write("policy.dsh", live_policy());
    const Words command{
        scratch.install("dshc"), "verify", scratch / "policy.dsh", "--live", "--format", "json"};
    scratch.give_to(user);
    const Words wrapper = with_fuse(scratch, launch);
    const Result result = run(wrapper + command, launch);
    CHECK(result.status == 0);
    for (const char* probe : {".env (made after launch)", ".env (saved by rename)", ".mcp.json (missing)"})
      CHECK(has(result.out, probe));
    check_schema("verify", json::array({json::parse(result.out)}));
  });
}

TEST_CASE("without FUSE or without namespaces, --live refuses with the cause") {
  if (!works_here("run:live")) return;
  const Scratch scratch;
  const Result landlock =
      scratch.dshc("run", live_policy(), {"--live", "-t", "landlock", "--", "touch", "ran"});
  CHECK(landlock.status == 125);
  CHECK(has(landlock.err, "needs namespaces"));
  const Result closed = run({"bwrap", "--bind", "/", "/", "--dev", "/dev", binary_path("dshc"), "run",
                             scratch / "policy.dsh", "--live", "--", "touch", "ran"},
                            scratch.launch());
  CHECK(closed.status == 125);
  CHECK(has(closed.err, "/dev/fuse: No such file"));
  CHECK_FALSE(std::filesystem::exists(scratch / "ws/ran"));
}

}  // namespace
}  // namespace test
