// The walk, dshc's search of the disk for the files that patterns match, when it is slow, fails half way, or
// finds a great deal.
#include <doctest/doctest.h>

#include "tests/kernel/confined.hpp"

namespace test {
namespace {

void write_denying_policy(const Scratch& scratch) {
  scratch.write("policy.dsh", plain("allow write \".\"\ndeny read \"**/*.key\""));
}

TEST_CASE("a walk of over a second shows progress on a terminal, and nowhere else") {
  if (!installed("strace") || !installed("script")) return;
  const Scratch scratch;
  write_denying_policy(scratch);
  scratch.plant("ws/a/b/c.key");
  const std::string compile = "'" + binary_path("dshc") + "' compile ../policy.dsh -t bwrap -o ../out";
  const std::string slowly =
      kTraced + "-P '" + scratch / "ws/a" + "' -e inject=getdents64:delay_enter=600ms " + compile;
  const std::string shown = run({"script", "-qec", slowly, "/dev/null"}, scratch.launch()).out;
  CHECK(has(shown, "\rdshc: searching for the files that patterns match: "));
  CHECK(has(shown, " directories\r   "));
  const Result piped = run({"sh", "-c", slowly}, scratch.launch());
  CHECK(piped.status == 0);
  CHECK_FALSE(has(piped.err, "searching"));
}

TEST_CASE("a listing that fails half way hides no secret") {
  if (!installed("strace")) return;
  const Scratch scratch;
  write_denying_policy(scratch);
  scratch.plant("ws/broken/a.key");
  const Result result = run(
      {"sh", "-c", kTraced + "-P \"$1\" -e inject=getdents64:error=EIO \"$0\" compile ../policy.dsh -t bwrap",
       binary_path("dshc"), scratch / "ws/broken"},
      scratch.launch());
  CHECK(has(result.err, "unreadable-directory"));
  CHECK(has(result.out, "\"--tmpfs\", \"" + scratch / "ws/broken" + "\""));
}

TEST_CASE("loops of links end the walk, and what lies beside them is denied") {
  on({"landlock", "bwrap", "run:linux"}, [](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant("ws/a/up -> ..\nws/a/self.key -> self.key\nws/x -> y\nws/y -> x\nws/a/b.key\nws/a/c");
    const Confined confined(scratch, target,
                            plain("allow read \".\", \"x/z\"\ndeny read \"**/*.key\", \"y/*\""), user);
    confined.expect({denied("read", "a/up/a/b.key"), allowed("read", "a/up/a/c")});
  });
}

TEST_CASE("hundreds of denied files are all denied, and dshc says why bwrap is slow to start") {
  if (!works_here("run:linux")) return;
  const Scratch scratch;
  write_denying_policy(scratch);
  const auto read_keys = [&](const char* target) {
    return dshc({"run", "../policy.dsh", "-t", target, "--", "/bin/sh", "-c", "cat *.key; echo ran"},
                scratch.launch());
  };
  scratch.plant("ws/first.key");
  CHECK_FALSE(has(read_keys("bwrap").err, "slow to start"));
  for (int number = 0; number < 300; ++number) scratch.plant("ws/" + std::to_string(number) + ".key");
  for (const std::string target : {"linux", "bwrap"}) {
    const Result result = read_keys(target.c_str());
    CHECK(result.out == "ran\n");
    CHECK(has(result.err, "slow to start") == (target == "bwrap"));
  }
  CHECK(has(dshc({"compile", "../policy.dsh", "-t", "bwrap"}, scratch.launch()).err, "slow to start"));
}

}  // namespace
}  // namespace test
