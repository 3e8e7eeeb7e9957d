// What `diff` says of random acceptances, compared with asking each policy about every target and path in
// turn.
#include <doctest/doctest.h>

#include "compiler/queries/diff.hpp"
#include "tests/support/policy.hpp"
#include "tests/support/process.hpp"
#include "tests/twin/twin.hpp"

namespace test {
namespace {

/// An `accept exec-filter` statement.
struct Accept {
  /// Either may be empty, for a statement without `on` or without `for`.
  Words targets;
  Words items;
};

/// Each target and path for which one of `statements` accepts the gap. The path "" stands for a gap that is
/// not about a path, which only a statement without `for` accepts.
std::set<std::string> accepted_by(const std::vector<Accept>& statements) {
  std::set<std::string> accepted;
  for (const Accept& statement : statements) {
    // These are the targets on which the gap can arise.
    for (const std::string target : {"bwrap", "landlock", "srt", "claude", "codex", "mxc"}) {
      if (!statement.targets.empty() && std::ranges::count(statement.targets, target) == 0) continue;
      for (const std::string path :
           {"", "/a", "/a/a", "/a/b", "/a/c", "/b", "/b/a", "/b/b", "/b/c", "/c", "/c/a", "/c/b", "/c/c"}) {
        const auto covers = [&](const std::string& item) {
          return !path.empty() && twin::matches(item, path);
        };
        if (statement.items.empty() || std::ranges::any_of(statement.items, covers))
          accepted.insert(target + " " + path);
      }
    }
  }
  return accepted;
}

std::string policy_accepting(const std::vector<Accept>& statements) {
  std::string text = "systems linux\n";
  for (const auto& [targets, items] : statements) {
    text += "accept exec-filter";
    for (std::size_t i = 0; i < targets.size(); ++i) text += (i == 0 ? " on " : ", ") + targets[i];
    for (std::size_t i = 0; i < items.size(); ++i) text += (i == 0 ? " for \"" : ", \"") + items[i] + "\"";
    text += " because \"a test\"\n";
  }
  return text;
}

TEST_CASE(
    "diff finds a gain exactly when the new policy accepts a wider gap somewhere that the old did not") {
  unsigned gains = 0;
  const unsigned total = rounds(400);
  for (unsigned seed = 0; seed < total; ++seed) {
    twin::Dice dice(seed);
    const auto some_statements = [&] {
      std::vector<Accept> statements(dice.below(4));
      for (Accept& each : statements) {
        for (std::size_t n = dice.below(3); n > 0; --n)
          each.targets.push_back(dice.pick({"bwrap", "landlock", "linux"}));
        for (std::size_t n = dice.below(3); n > 0; --n)
          each.items.push_back(dice.pattern({""}, {"a", "b", "*"}, 2));
      }
      return statements;
    };
    const std::vector<Accept> before = some_statements();
    const std::vector<Accept> after = some_statements();
    const Loaded old_one(policy_accepting(before));
    const Loaded new_one(policy_accepting(after));
    INFO("seed ", seed, ", from\n", policy_accepting(before), "to\n", policy_accepting(after));
    REQUIRE(codes_of(old_one.errors()) + codes_of(new_one.errors()) == "");

    const dshc::Difference found = dshc::diff(old_one.policy(), new_one.policy(), {});
    REQUIRE(found.gained.empty() == std::ranges::includes(accepted_by(before), accepted_by(after)));
    REQUIRE(found.lost.empty() == std::ranges::includes(accepted_by(after), accepted_by(before)));
    gains += found.gained.empty() ? 0U : 1U;
  }
  CHECK(gains > total / 5);
  CHECK(gains < total - total / 5);
}

}  // namespace
}  // namespace test
