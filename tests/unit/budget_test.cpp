// The budget of work. Wherever it runs out, the result must be an error, and never a pass.
#include "compiler/sets/budget.hpp"

#include <doctest/doctest.h>

#include <thread>

#include "compiler/import/import.hpp"
#include "grammar/support/text.hpp"
#include "targets/lowering.hpp"
#include "tests/support/policy.hpp"

namespace test {
namespace {

using namespace dshc;

TEST_CASE("a budget holds for its thread while it lives, and an inner one draws on it") {
  {
    const WorkBudget outer(100);
    {
      const WorkBudget inner(60);
      CHECK_FALSE(is_out_of_work());
      CHECK_THROWS_AS(spend(61), OutOfBudget);
      CHECK(is_out_of_work());
    }
    std::thread([] { CHECK_NOTHROW(spend(1000)); }).join();
    const WorkBudget inner(1000);
    CHECK_NOTHROW(spend(40));
    CHECK_THROWS_AS(spend(1), OutOfBudget);
  }
  CHECK_NOTHROW(spend(limits::kSteps));
}

TEST_CASE("a check that runs out of budget at any point is an error") {
  const Loaded loaded("use \"preset/coding-agent\"\n");
  REQUIRE(codes_of(loaded.findings()) == "");
  std::size_t steps = 0;
  for (;; steps += 1000 + steps / 4) {
    const WorkBudget budget(steps);
    const std::string codes = codes_of(loaded.findings());
    if (codes.empty()) {
      CHECK_NOTHROW(spend(1));
      break;
    }
    REQUIRE(codes == "analysis-limit");
  }
  CHECK(steps > 100'000);
}

TEST_CASE("a lowering that runs out of budget gives no artifact, and does not spoil the next one") {
  const Loaded loaded("use \"preset/coding-agent\"\n");
  const Target& target = target_of(TargetId::kSeatbelt);
  Diagnostics findings;
  const auto lowered = [&](const EffectivePolicy& effective) {
    findings.clear();
    return lower(target, {effective, nullptr, target.formats.front()}, findings);
  };
  const std::string expected = lowered(loaded.effective(Os::kMacos)).artifact;
  for (std::size_t steps = 0; steps < 500'000; steps += 1000 + steps / 4) {
    const EffectivePolicy effective = loaded.effective(Os::kMacos);
    {
      const WorkBudget budget(steps);
      REQUIRE_FALSE(lowered(effective).complete);
      REQUIRE(findings.at(0).code == Code::kAnalysisLimit);
    }
    REQUIRE(lowered(effective).artifact == expected);
  }
}

TEST_CASE("a policy with too many equal rules to compare still passes, and says so") {
  const Loaded loaded("use \"preset/coding-agent\"\n" + numbered("allow read \"/d\"\n", 3000));
  const Diagnostics findings = loaded.findings();
  CHECK(std::ranges::count(findings, Severity::kNote, &Diagnostic::severity) == std::ssize(findings));
  CHECK(findings.back().message.starts_with("too many rules overlap"));
}

TEST_CASE("a profile with too many rules to compare is refused") {
  const std::string profile =
      "(version 1)(deny default)" +
      numbered("(allow file-read* (subpath \"/d#\"))(deny file-read* (subpath \"/d#/x\"))\n", 10'000);
  Diagnostics errors;
  const Policy policy = import::load({"a.sb", profile}, import::Tool::kSbpl, errors);
  CHECK(codes_of(errors) == "analysis-limit");
  CHECK(errors.at(0).span.source->name() == "a.sb");
  CHECK(policy.rules.empty());
}

}  // namespace
}  // namespace test
