// What replacing a file keeps, and what an interruption leaves behind.
#include <doctest/doctest.h>
#include <unistd.h>

#include "tests/cli/team.hpp"

namespace test {
namespace {

TEST_CASE("an interrupted command leaves every output or none, and no other file") {
  if (!installed("strace")) return;
  const Team team;
  team.must("sed -i 's|path: p.sb}|path: out/a.sb}, {target: windows, path: out/deep/b.json}|' dshc.yaml");
  for (const std::string signal : {"INT", "TERM", "HUP"}) {
    for (const std::string call : {"mkdir,mkdirat", "fsync", "rename,renameat"}) {
      const std::string interrupted =
          kTraced + "-e inject=" + call + ":signal=" + signal + ":when=1 env --default-signal dshc ";
      INFO(interrupted);
      const Result result = team.shell("rm -rf out; { " + interrupted +
                                       "build; } >/dev/null 2>&1 && exit; find out -type f | sort");
      CHECK(result.out == "out/a.sb\nout/deep/b.json\n");
    }
  }
  CHECK(team.shell("echo ' ' >>rules.dsh; " + kTraced + "-e inject=fsync:signal=TERM dshc fmt rules.dsh")
            .status != 0);
  CHECK(team.shell("find . -name '.dshc*'").out == "");
}

TEST_CASE("rewriting a file keeps its owner, group and mode, whoever does it") {
  if (!available(geteuid() == 0 ? "" : "only root can make files of several users")) return;
  for (const std::optional<unsigned> user : users()) {
    Team team;
    const std::string dshc = team.scratch.install("dshc");
    team.must(
        "chmod 777 . ..; echo '  ' >>rules.dsh; seq 9999 | tee p.sb >c.sb; chown 4321:4322 *; chmod 767 "
        "rules.dsh *.sb");
    team.launch.user = user;
    team.must(dshc + " fmt rules.dsh; " + dshc + " build; " + dshc +
              " compile policy.dsh -t seatbelt -o c.sb; cmp p.sb c.sb");
    CHECK(team.shell("stat -c '%u:%g %a' rules.dsh *.sb | uniq; " + dshc +
                     " fmt --check . && find . -name '.dshc*'")
              .out == "4321:4322 767\n");
  }
}

}  // namespace
}  // namespace test
