// The namespaces and mounts of `dshc run` on the real kernel, on machines and file systems that are out of
// the ordinary.
#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

#include "runtime/linux/mount_tree.hpp"
#include "runtime/linux/namespaces.hpp"
#include "tests/kernel/confined.hpp"

namespace test {
namespace {

namespace fs = std::filesystem;

TEST_CASE("dshc's own mounts refuse an option that they do not know") {
  if (!works_here("run:linux")) return;
  const dshc::bwrap::Options namespaces{{"--unshare-user"}};
  const dshc::runtime::Identity identity = dshc::runtime::own_identity();
  const pid_t child = dshc::runtime::fork_into_namespaces(namespaces);
  if (child == 0) {
    try {
      dshc::runtime::set_up_namespaces(namespaces, identity);
      dshc::runtime::enter_mounts({{"--ro-bind-try", "/dev/null", "/decoy"}});
    } catch (const std::exception& error) {
      if (has(error.what(), "have no `--ro-bind-try`")) _exit(0);
    }
    _exit(1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

TEST_CASE("dshc's own mounts are those that bwrap makes from the same plan") {
  if (!works_here("run:linux")) return;
  for (const User user : users()) {
    for (const char* policy : {"use \"preset/coding-agent\"", "use \"preset/scoped-pentest\""}) {
      const Scratch scratch;
      scratch.plant(
          "ws/.git/config\nws/a/.env\nhome/.ssh/id_rsa\nhome/.ssh/agent-a\nhome/.gitconfig -> "
          "../kept\nkept\ntmp/");
      const auto seen = [&](const char* target) {
        return Confined(scratch, target, policy, user, {"-D", "TMPDIR=" + scratch / "tmp"})
            .shell(
                "findmnt -rno TARGET,FSTYPE,VFS-OPTIONS | grep -v '^/proc/' | tac | sort -usk1,1; stat -c "
                "'%N %a %F' "
                "/dev/* /tmp ~/.gitconfig; "
                "id -u; umask; pwd; cat /proc/net/dev | cut -d: -f1")
            .out;
      };
      const std::string own = seen("run:linux");
      CHECK(has(own, "/ws/a/.env"));
      CHECK(own == seen("run:through-bwrap"));
    }
  }
}

TEST_CASE("where all of the file system is writable, the denies hold, and nothing lies above the root") {
  on({"run:linux", "run:landlock", "run:no-broker"},
     [](const std::string& target, const Scratch& scratch, User user) {
       scratch.plant("ws/secret\nws/kept");
       const std::string above = "/.." + scratch / "ws";
       Confined(scratch, target, plain("allow write any\ndeny read \"secret\"\ndeny write \"kept\""), user)
           .expect({allowed("create", "../new"), allowed("append", "/dev/null"),
                    allowed("read", "/proc/self/status"), denied("read", above + "/secret"),
                    denied("append", above + "/kept"), allowed("read", above + "/kept")});
     });
}

TEST_CASE("/tmp is private wherever TMPDIR is writable, and the host's files in it keep their rights") {
  on({"run:linux", "run:bwrap", "run:live", "run:no-broker"}, [](const std::string& target,
                                                                 const Scratch& scratch, User user) {
    const Scratch other;
    other.plant("file");
    scratch.plant("ws/kept\nshared/file\nhidden/file");
    const std::string fresh = "/tmp/dshc-private-" + fs::path(scratch.root()).filename().string();
    const std::string rules =
        "allow write \".\"\ndeny write \"kept\"\nallow read \"" + scratch / "shared\"\n";
    Confined(scratch, target, plain(rules + "allow write \"$TMPDIR\""), user)
        .expect({allowed("create", fresh), allowed("read", fresh), allowed("chmod", fresh),
                 denied("read", other / "file"), denied("append", "kept"), denied("append", "../shared/file"),
                 denied("read", "../hidden/file"), denied("create", "../new")});
    CHECK_FALSE(fs::exists(fresh));
    Confined(scratch, target, plain(rules), user).expect({denied("create", fresh)});
    Confined(scratch, target, plain(rules + "allow write \"$TMPDIR\"\ndeny write \"/tmp\""), user)
        .expect({denied("create", fresh)});
  });
}

TEST_CASE("a file that vanishes during the launch is not made again, and does not change the back end") {
  on({"run:linux"}, [](const std::string& /*target*/, const Scratch& scratch, User user) {
    scratch.write("policy.dsh", plain("allow write \".\"\ndeny read \"**/*.key\""));
    const Words command{scratch.install("dshc"),   "run", "../policy.dsh", "--", "/bin/sh", "-c",
                        "echo $PPID; cat kept.key"};
    Launch launch = scratch.launch(user);
    const std::string bwrap = run({"sh", "-c", "printf %s $(command -v bwrap)"}).out;
    for (const char* vanishing : {"a/b/gone.key", "a"}) {
      // This bwrap is slow enough for the file to vanish just before it starts.
      scratch.write("slow/bwrap", "#!/bin/sh\n/bin/rm -rf " + scratch / "ws/" + vanishing + "; exec " +
                                      bwrap + " \"$@\"\n");
      fs::permissions(scratch / "slow/bwrap", fs::perms(0755));
      scratch.plant("ws/kept.key\nws/a/b/gone.key");
      const Words through_bwrap = lacking(scratch, "mount-api") + command;
      scratch.give_to(user);
      launch.environment["PATH"] = scratch / "slow:/usr/bin";
      CHECK(run(through_bwrap, launch).out == "1\n");
      CHECK_FALSE(fs::exists(scratch / "ws/" + vanishing));
    }
    const std::string churn =
        "while [ ! -e done ]; do mkdir -p a/b; echo x >a/b/gone.key; rm -r a; done 2>/dev/null & "
        "for n in $(seq 30); do \"$@\" 2>/dev/null; done | uniq -c | xargs; touch done; wait; ls";
    CHECK(run(Words{"sh", "-c", churn, "sh"} + command, launch).out == "30 1\ndone\nkept.key\n");
  });
}

TEST_CASE("a deny holds under the other names that bind mounts give its files") {
  on({"run:linux", "run:live", "run:landlock"},
     [](const std::string& target, const Scratch& scratch, User user) {
       if (user) return;
       scratch.plant(
           "home/keys/id\nhome/code/.env\nhome/code/open\nws/deploy "
           "keys/\nws/code/\nws/one\nws/.git/hooks/\nws/scripts/hook");
       const Confined confined(
           scratch, target,
           plain("allow write \".\"\ndeny read \"~/keys\", \"~/**/.env\"\ndeny write \".git/hooks\""), user);
       const std::string mounts =
           "mount --bind ~/keys 'deploy keys' && mount --bind ~/code code && mount --bind ~/keys/id one && "
           "mount --bind scripts .git/hooks && exec \"$@\"";
       const Attempts attempts{denied("read", "deploy keys/id"), denied("read", "one"),
                               denied("read", "code/.env"),      allowed("read", "code/open"),
                               denied("append", "scripts/hook"), allowed("read", "scripts/hook")};
       const Result result = run(Words{"unshare", "-rm", "sh", "-c", mounts, "sh"} + confined.wrapper() +
                                     Words{scratch / "bin/dshc_prober"} + prober_arguments(attempts),
                                 confined.launch());
       check_outcomes(attempts, result, target, user);
     });
}

TEST_CASE("root can work in another user's workspace, and the denies hold") {
  if (!available(geteuid() == 0 ? "" : "only root can give a workspace away")) return;
  on({"run:linux", "run:through-bwrap", "run:bwrap", "run:live", "run:landlock"},
     [](const std::string& target, const Scratch& scratch, User user) {
       if (user) return;
       scratch.plant("ws/main.c\nws/.env\nws/private/key\nws/.git/hooks/hook\nhome/notes");
       const Confined confined(
           scratch, target, plain("allow write \".\"\ndeny write host-code\ndeny read \".env\", \"private\""),
           user);
       REQUIRE(run({"sh", "-c", "chown -R 1001:1001 . && chmod 700 ."}, confined.launch()).status == 0);
       confined.expect({allowed("append", "main.c"), allowed("chmod", "main.c"), allowed("create", "new"),
                        denied("read", ".env"), denied("read", "private/key"),
                        denied("append", ".git/hooks/hook"), denied("chmod", ".git/hooks/hook"),
                        denied("read", "../home/notes"), denied("try", "raw")});
       CHECK(confined.shell("grep CapEff /proc/self/status").out == "CapEff:\t000000000000000a\n");
     });
}

TEST_CASE("on a file system that ignores case, dshc says so, and write denies hold in any case") {
  if (!available(geteuid() == 0 ? "" : "only root can attach an image to a loop device") ||
      !installed("/usr/sbin/mkfs.exfat") || !installed("/usr/sbin/mount.exfat-fuse"))
    return;
  on({"run:linux", "run:landlock"}, [](const std::string& target, const Scratch& scratch, User user) {
    if (user) return;
    const Confined confined(scratch, target, plain("allow write \".\"\ndeny write host-code"), user);
    const std::string mount =
        "PATH=$PATH:/usr/sbin; truncate -s 16M ../image && mkfs.exfat ../image >&2 && loop=$(losetup -f "
        "--show ../image) && "
        "mount.exfat-fuse $loop . >&2; losetup -d $loop; cd \"$PWD\" && mkdir -p .git/hooks && \"$@\"";
    const Attempts attempts{allowed("create", "New"), allowed("append", "NEW"),
                            denied("create", ".GIT/Hooks/hook"), denied("create", ".MCP.json"),
                            denied("mkdir", ".VSCode")};
    const Result result =
        run(Words{"unshare", "-mpf", "--kill-child", "--mount-proc", "sh", "-c", mount, "sh"} +
                confined.wrapper() + Words{scratch / "bin/dshc_prober"} + prober_arguments(attempts),
            confined.launch());
    check_outcomes(attempts, result, target, user);
    CHECK(has(result.err, "warning[ignored-case]"));
  });
}

}  // namespace
}  // namespace test
