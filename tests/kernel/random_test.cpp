// Enforces random policies on the real kernel, and compares each access with the answer of the twin, the
// brute-force evaluator in tests/twin/.
#include <doctest/doctest.h>

#include <set>

#include "tests/kernel/confined.hpp"
#include "tests/twin/twin.hpp"

namespace test {
namespace {

/// Files at three depths under `ws`, some of them left out.
Words random_files(twin::Dice& dice) {
  Words files;
  for (const std::string directory : {"", "a/", "b/", "a/a/", "a/b/", "b/a/", "a/b/a/", ".c/"}) {
    for (const char* name : {"x", "y.k", ".z"}) {
      if (!dice.one_in(4)) files.push_back("ws/" + directory + name);
    }
  }
  return files;
}

/// Enforces the policy that `seed` makes, and tries to read and to append to each of some random files. Adds
/// to `outcomes` the rights that the twin gave each file. Returns the number of accesses that were tried.
std::size_t compare_with_twin(const std::string& target, std::optional<unsigned> user, unsigned seed,
                              std::set<std::string>& outcomes) {
  twin::Dice dice(seed);
  const Scratch scratch;
  const Words files = random_files(dice);
  // With --live, the files are copied into the workspace only after the sandbox has started.
  const bool late = target == "run:live";
  for (const std::string& file : files) scratch.write(late ? "late/" + file : file, file);
  twin::Policy policy = dice.policy({"read", "write"}, 6, [&] {
    const Words names{"a",  "a",   "b",  "b", "x",    "y.k",    "*",      "**",
                      "**", "*.k", ".*", "?", "[ax]", "{b,.c}", "missing"};
    return dice.one_in(8) ? scratch / "ws" : dice.pattern({scratch / "ws"}, names, 3);
  });
  if (dice.one_in(2)) policy.rules.push_back({true, dice.pick({"read", "write"}), {scratch / "ws"}});
  // `run --live` serves only a tree that the policy allows at launch, so the workspace must be allowed.
  if (late) {
    policy.rules.push_back({true, "write", {scratch / "ws"}});
    if (!policy.allows("write", scratch / "ws")) return 0;
  }
  const std::string text =
      policy.text({{scratch / "ws", "$WORKSPACE"}}) + (late ? "use \"std/system\"\n" : kOwnLibraries);
  const Confined confined(
      scratch, target,
      text + "allow exec any\nallow write, socket, connect, listen, env none\nexpose any because \"decoys\"",
      user);
  Attempts attempts;
  for (const std::string& file : files) {
    const bool readable = policy.allows("read", scratch / file);
    const bool writable = policy.allows("write", scratch / file);
    attempts.push_back({"read", scratch / file, readable, CallSite::here()});
    attempts.push_back({"append", scratch / file, writable, CallSite::here()});
    outcomes.insert(readable ? (writable ? "read and write" : "read only")
                             : (writable ? "write only" : "no access"));
  }
  INFO(target, ", seed ", seed, "\n", text, confined.compiled().out);
  const bool kernel_agrees =
      late ? confined.expect_after("cp -a ../late/ws/. .", attempts) : confined.expect(attempts);
  if (!kernel_agrees) FAIL("stopping at the first policy on which the kernel and the twin disagree");
  return attempts.size();
}

TEST_CASE("the kernel allows exactly the reads and appends that the twin allows") {
  for (const std::string target : {"landlock", "bwrap", "run:linux", "run:live"}) {
    if (!works_here(target)) continue;
    std::set<std::string> outcomes;
    unsigned seed = 0;
    std::size_t policies = 0;
    std::size_t accesses = 0;
    for (const auto user : users()) {
      for (unsigned round = 0; round < rounds(target == "run:live" ? 50 : 100); ++round) {
        const std::size_t tried = compare_with_twin(target, user, seed++, outcomes);
        policies += tried != 0 ? 1 : 0;
        accesses += tried;
      }
    }
    if (rounds(1) > 1) MESSAGE(target, ": ", policies, " policies, ", accesses, " accesses");
    // The policies must be varied enough to give every combination. Writing implies reading.
    INFO(target);
    CHECK(outcomes == std::set<std::string>{"no access", "read only", "read and write"});
  }
}

}  // namespace
}  // namespace test
