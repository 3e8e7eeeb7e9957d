// The broker of `dshc run` on the real kernel, as root and as an ordinary user: what it refuses, that the
// calls which it makes behave as the kernel's own, and that neither a race nor its death opens anything.
#include <doctest/doctest.h>

#include <filesystem>
#include <sstream>

#include "tests/kernel/confined.hpp"

namespace test {
namespace {

namespace fs = std::filesystem;

void with_broker(const Scenario& scenario) {
  on({"run:linux", "run:through-bwrap", "run:landlock"}, scenario);
}

std::string project_policy(const std::string& more = "") {
  return plain(
      "allow write \".\", \"$TMPDIR\"\nallow env \"TMPDIR\"\ndeny write host-code\ndeny read \".env\"\n"
      "accept late-path because \"x\"\n" +
      more);
}

constexpr const char* kProject = "ws/.git/config\nws/.git/hooks/hook\nws/.env\nws/free/hooks/";

TEST_CASE("write denies hold on missing names and on files that the host saves later") {
  with_broker([](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant(kProject);
    const Confined confined(scratch, target, project_policy(), user);
    CHECK(confined.compiled().err == "");
    confined.expect(
        {allowed("create", "new"), denied("create", ".mcp.json"), denied("mkdir", ".vscode"),
         denied("create", ".git/commondir"), denied("rename", "new>.mcp.json"), denied("link", "new>.envrc"),
         denied("symlink", ".claude"), denied("create", "free/.git"), denied("mkdir", "free/.git"),
         denied("create", "policy.dsh"), allowed("symlink", "free/link"), allowed("mkdir", ".claude")});
    CHECK(confined.shell("ln -s .mcp.json ahead && echo x >ahead").status == 2);
    confined.expect_after("echo new >n && mv n .git/config && mv .git/hooks old && cp -r old .git/hooks",
                          {denied("append", ".git/config"), denied("truncate", ".git/config"),
                           denied("remove", ".git/config"), denied("chmod", ".git/hooks/hook"),
                           denied("create", ".git/hooks/other"), allowed("append", "old/hook")});
    CHECK(read_file(scratch / "ws/.git/config") == "new\n");
    CHECK_FALSE(fs::exists(scratch / "ws/.mcp.json"));
  });
}

TEST_CASE("a write that a deny has stopped is named in one line, with the line that would lift it") {
  with_broker([](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant(kProject);
    const Confined confined(scratch, target, project_policy(), user, {"-q"});
    const auto said = [&](const std::string& script) {
      return confined.shell("exec 2>&-; " + script + "; true").err;
    };
    const std::string rule = " (" + scratch / "policy.dsh:8: deny write host-code)";
    CHECK(said("mkdir -p .git/hooks; rm -f .mcp.json; rmdir .git/hooks .git; cat .env") == "");
    CHECK(said("rm .git/config; touch .git/commondir") ==
          "dshc: stopped the command from writing `.git/config` and `.git/commondir`" + rule + "\n");
    CHECK(said("mkdir -p 'build/a*/.git'") ==
          "dshc: stopped the command from writing `build/a*/.git/config`" + rule +
              "; if the host will not run that unchecked, add: accept creatable-path for \"build/a[*]\" "
              "because \"...\"\n");
  });
}

TEST_CASE("accepting creatable-path lifts the denies of missing names there, and no others") {
  with_broker([](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant("ws/build/old/.git/config\nws/other/");
    const std::string accept = "accept creatable-path for \"build\", \"policy.dsh\" because \"x\"";
    Confined(scratch, target, project_policy(accept), user)
        .expect({allowed("mkdir", "build/.git"), allowed("create", "build/.git/config"),
                 allowed("remove", "build/.git/config"), denied("append", "build/old/.git/config"),
                 denied("rename", "build/.git>other/.git"), denied("mkdir", "other/.git"),
                 denied("create", "policy.dsh")});
  });
}

TEST_CASE("no link on the way from a protected name to its file can be replaced, or else that is reported") {
  on({"run:linux", "run:landlock", "run:live", "run:bwrap"},
     [](const std::string& target, const Scratch& scratch, User user) {
       scratch.plant(
           "ws/scripts/hook\nws/tools -> scripts\nws/relay -> tools/hook\nws/other -> scripts\n"
           "ws/.git/hooks/pre-commit -> ../../relay");
       const Confined confined(scratch, target, project_policy(), user);
       CHECK(has(confined.compiled().err, "[replaceable-link]") == (target == "run:bwrap"));
       if (target == "run:bwrap") return;
       confined.expect({denied("append", "scripts/hook"), denied("remove", "relay"),
                        denied("rename", "tools>moved"), denied("rename", "other>tools"),
                        allowed("remove", "other")});
     });
}

TEST_CASE("a socket cannot be given a name under which it may be reached") {
  with_broker([](const std::string& target, const Scratch& scratch, User user) {
    if (!available(kernel_abi() >= 9 ? "" : "this kernel lacks Landlock ABI 9")) return;
    scratch.plant("ws/open/\nws/inner/\nws/file");
    const Server decoy(scratch / "ws/inner/decoy.sock");
    Confined(scratch, target, project_policy("allow socket \"open\""), user)
        .expect({denied("socket", "inner/decoy.sock"), denied("link", "inner/decoy.sock>open/a"),
                 denied("rename", "inner/decoy.sock>open/a"), denied("rename", "inner>open/a"),
                 allowed("rename", "file>open/a")});
  });
}

TEST_CASE("a standard stream in the host's /tmp does not pass for a file of the private one") {
  on({"run:linux"}, [](const std::string& target, const Scratch& scratch, User user) {
    const Scratch other;
    other.plant("input");
    other.give_to(user);
    const Confined confined(scratch, target, project_policy(), user);
    const Words redirected{"sh", "-c", "\"$@\" <" + other / "input", "sh"};
    CHECK(run(redirected + confined.wrapper() + Words{"chmod", "777", "/dev/stdin"}, confined.launch())
              .status == 1);
  });
}

TEST_CASE("calls that go through the broker end as they do without a sandbox") {
  if (!installed("/usr/bin/python3")) return;
  with_broker([](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant(kProject);
    scratch.write("ws/calls.py", read_file(source_path("tests/kernel/calls.py")));
    const Confined confined(scratch, target, project_policy("allow connect, listen any"), user);
    const Result outside = run({"/usr/bin/python3", "calls.py", "outside"}, confined.launch());
    REQUIRE(outside.status == 0);
    REQUIRE(std::ranges::count(outside.out, '\n') > 70);
    CHECK(confined.shell("/usr/bin/python3 calls.py inside").out == outside.out);
  });
}

TEST_CASE("no mode, owner, time or attribute of a file that may not be written can be changed") {
  if (!installed("/usr/bin/python3")) return;
  with_broker([](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant(std::string(kProject) + "\nshared/file");
    scratch.write("ws/change.py", R"(import os, sys
for path in sys.argv[1:]:
    opened = os.open(path, os.O_RDONLY)
    for file in (path, opened, f"/proc/self/fd/{opened}"):
        for change in (lambda: os.chmod(file, 0o700), lambda: os.chown(file, -1, -1), lambda: os.utime(file),
                       lambda: os.setxattr(file, "user.a", b"")):
            try:
                change()
                print(end="y")
            except OSError:
                print(end="n")
)");
    const Confined confined(scratch, target, project_policy("allow read \"" + scratch / "shared\""), user);
    CHECK(confined.shell("/usr/bin/python3 change.py .git/hooks/hook ../shared/file change.py").out ==
          std::string(24, 'n') + std::string(12, 'y'));
  });
}

TEST_CASE("beside a denied file on Landlock alone, new files can be read and run until the spares run out") {
  on({"run:landlock"}, [](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant(std::string(kProject) + "\nws/secret/key");
    const Confined confined(scratch, target, project_policy("deny read \"secret\""), user, {"--abi", "4"});
    CHECK(
        confined
            .shell("ls >listing && mkdir new && cp /bin/sh new/sh && printf '#!new/sh\\necho ran' >script && "
                   "chmod 751 script && touch -d @7 script && ./script && stat -c '%a %Y' script && "
                   "grep free listing && ! cat .env && ! ls secret && ! cat secret/key")
            .out == "ran\n751 7\nfree\n");
    const Result spent =
        confined.shell("n=0; while rm -f t; cp /bin/true t; ./t; do n=$((n + 1)); done; echo $n");
    CHECK(spent.out == "512\n");
    CHECK(has(spent.err, "/ws/t` could not be run, though the policy allows it"));
    CHECK(confined.shell("./t && ls -A").out == ".env\n.git\nfree\nlisting\nnew\nscript\nsecret\nt\n");
  });
}

TEST_CASE("the broker does not undo a sandbox that the command starts, and an inner dshc names its gaps") {
  with_broker([](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant(std::string(kProject) + "\nws/other");
    scratch.write("ws/inner.dsh", plain("allow read \".\"\nallow write \"free\"\n"));
    const Confined confined(scratch, target, project_policy("allow read, exec any"), user);
    const Result result = confined.shell(scratch /
                                         "bin/dshc run inner.dsh -- sh -c 'touch free/inner inner; rm other; "
                                         "ulimit -w 0; touch inner'; touch outer");
    CHECK(has(result.err, "gaps without the broker, since another program"));
    CHECK(fs::exists(scratch / "ws/free/inner"));
    CHECK(fs::exists(scratch / "ws/outer"));
    CHECK(fs::exists(scratch / "ws/other"));
    CHECK_FALSE(fs::exists(scratch / "ws/inner"));
  });
}

TEST_CASE("threads that swap paths, links and parents under the broker touch no protected file") {
  on({"run:linux", "run:landlock"}, [](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant(kProject);
    const std::string racer = scratch.install("tests/dshc_racer");
    const Confined confined(scratch, target, project_policy("allow read \"" + racer + "\""), user);
    // A change of any kind, a new link included, changes a file's %C.
    const auto protected_files = [&] {
      return run({"sh", "-c",
                  "find .git/config .git/hooks .git/commondir .env .mcp.json .claude/settings.json -printf "
                  "'%p %i %C@\\n' | sort"},
                 confined.launch())
          .out;
    };
    const std::string before = protected_files();
    const Result result = confined.shell(racer + " " + std::to_string(rounds(20'000)));
    long succeeded = 0;
    long refused = 0;
    std::istringstream(result.out) >> succeeded >> refused;
    CHECK(succeeded > 1000);
    CHECK(refused > 1000);
    CHECK(protected_files() == before);
    if (rounds(1) > 1) MESSAGE(target, ": ", succeeded, " calls succeeded, ", refused, " were refused");
  });
}

TEST_CASE("when the broker is killed, nothing opens") {
  on({"run:landlock"}, [](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant(std::string(kProject) + "\nws/file");
    const Confined confined(scratch, target, project_policy(), user);
    // The broker is a thread of the command's parent. That one's parent would end the command, so it is held
    // up.
    const Result result = confined.in_turns(
        "echo $PPID >parent; host; for f in file new .git/config .mcp.json; do (echo x >>$f) && echo $f; "
        "done; "
        "chmod +x .git/hooks/hook; read -r _ <.env && echo .env; echo tried; host",
        {"init=$(cat parent); reaper=$(ps -o ppid= -p $init | tr -d ' '); kill -STOP $reaper; "
         "until grep -q 'State:.T' /proc/$reaper/status; do sleep 0.01; done; kill -KILL $init; "
         "until grep -q 'State:.Z' /proc/$init/status && grep -qx 'Threads:.1' /proc/$init/status; do sleep "
         "0.01; done",
         "trap '' PIPE; kill -CONT $reaper"});
    CHECK(result.out == "tried\n");
    CHECK(read_file(scratch / "ws/.git/config") == "ws/.git/config\n");
    CHECK(fs::status(scratch / "ws/.git/hooks/hook").permissions() ==
          fs::status(scratch / "ws/file").permissions());
  });
}

TEST_CASE("verify probes missing names and saved files wherever there is a broker") {
  if (!works_here("run:linux")) return;
  const auto probes = [](const std::string& more, const std::string& target) {
    const Result result = Scratch().dshc("verify", project_policy(more), {"-t", target, "--format", "json"});
    CHECK(result.status == 0);
    return result.out;
  };
  for (const std::string target : {"linux", "landlock", "bwrap"})
    CHECK(has(probes("", target), ".mcp.json (missing)") == (target != "bwrap"));
  CHECK(has(probes("accept creatable-path for \".mcp.json\" because \"x\"", "linux"),
            ".mcp.json while it is missing"));
}

}  // namespace
}  // namespace test
