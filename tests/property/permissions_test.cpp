// Patterns on calls against an obvious matcher, and the bounds of Seatbelt's regular expressions against RE2,
// each on every short text.
#include <doctest/doctest.h>
#include <re2/re2.h>

#include "compiler/import/import.hpp"
#include "compiler/permissions/call_rules.hpp"
#include "compiler/queries/authorizer.hpp"
#include "grammar/support/text.hpp"
#include "tests/property/generators.hpp"
#include "tests/support/scratch.hpp"

namespace test {
namespace {

namespace calls = dshc::permissions;

/// Every text of up to `most` of the `letters`.
Words texts_of(const std::string& letters, std::size_t most) {
  Words all{""};
  for (std::size_t at = 0; all[at].size() < most; ++at) {
    for (const char letter : letters) all.push_back(all[at] + letter);
  }
  return all;
}

/// The obvious matcher, which tries each way in which a wildcard can take text.
bool matches_slowly(std::string_view pattern, std::string_view text) {
  if (pattern.empty()) return text.empty();
  const char first = pattern.front();
  if (first != calls::kAnyText && first != calls::kAnyName)
    return !text.empty() && (first == text.front() || first == calls::kAnyCharacter) &&
           matches_slowly(pattern.substr(1), text.substr(1));
  return matches_slowly(pattern.substr(1), text) ||
         (!text.empty() && (first == calls::kAnyText || text.front() != '/') &&
          matches_slowly(pattern, text.substr(1)));
}

TEST_CASE("patterns on calls match, cover and intersect as the obvious matcher says") {
  const Words pieces{"a", "b", "/", {calls::kAnyText}, {calls::kAnyName}, {calls::kAnyCharacter}};
  const Words texts = texts_of("ab/", 4);
  for (unsigned seed = 0; seed < rounds(500); ++seed) {
    twin::Dice dice(seed);
    const std::string a = dice.text(pieces, 0, 3);
    const std::string b = dice.text(pieces, 0, 3);
    INFO("seed ", seed);
    const Words common = calls::intersection(a, b);
    for (const std::string& text : texts) {
      const bool in_a = matches_slowly(a, text);
      const bool in_b = matches_slowly(b, text);
      const bool in_common =
          std::ranges::any_of(common, [&](const auto& each) { return matches_slowly(each, text); });
      REQUIRE_MESSAGE(calls::covers(a, text) == in_a, text);
      REQUIRE_MESSAGE((!calls::covers(a, b) || in_a || !in_b), text);
      // One character of a name is widened to any character.
      REQUIRE_MESSAGE((in_common == (in_a && in_b) ||
                       (in_common && (a + b).find(calls::kAnyCharacter) != std::string::npos)),
                      text);
    }
  }
}

calls::Ruling ruling_slowly(const std::vector<calls::CallRule>& rules, const std::string& call) {
  const calls::CallRule* best = nullptr;
  for (const calls::CallRule& rule : rules) {
    if (matches_slowly(rule.patterns.front(), call) && (best == nullptr || rule.rank > best->rank))
      best = &rule;
  }
  return best != nullptr ? best->ruling : calls::Ruling::kUnlisted;
}

TEST_CASE("a loosening of rules on calls is found exactly if some call shows one") {
  const Words texts = texts_of("abx", 6);
  std::size_t loosened = 0;
  for (unsigned seed = 0; seed < rounds(300); ++seed) {
    twin::Dice dice(seed);
    const auto random_rule = [&] {
      constexpr std::array kRulings{calls::Ruling::kAllow, calls::Ruling::kAsk, calls::Ruling::kDeny};
      const std::string pattern = dice.text({"a", "b", {calls::kAnyText}}, 0, 3);
      return calls::CallRule{
          {}, pattern, kRulings.at(dice.below(3)), dice.below(4), {calls::call_of("t", pattern)}};
    };
    const std::vector<calls::CallRule> before{random_rule(), random_rule(), random_rule()};
    std::vector<calls::CallRule> after = before;
    after[dice.below(3)] = random_rule();
    after[dice.below(3)].rank = dice.below(4);
    INFO("seed ", seed);
    const calls::CallRules old_rules(before);
    const calls::CallRules new_rules(after);
    const auto is_looser = [&](const std::string& call) {
      return ruling_slowly(after, call) < ruling_slowly(before, call);
    };
    bool has_looser_call = false;
    for (const std::string& text : texts) {
      const std::string call = calls::call_of("t", text);
      if (text.size() <= 3) REQUIRE(new_rules.ruling(call) == ruling_slowly(after, call));
      has_looser_call |= is_looser(call);
    }
    const auto found = calls::loosenings(old_rules, new_rules, 100);
    REQUIRE((!found.empty() || !has_looser_call));
    for (const calls::Loosening& each : found) REQUIRE_MESSAGE(is_looser(each.call), each.call);
    loosened += found.empty() ? 0U : 1U;
  }
  CHECK(loosened > rounds(300) / 4);
}

TEST_CASE(
    "the bounds of a regular expression hold what it matches between them, and meet if there is no doubt") {
  const Words pieces{"a",     "0",      "/",  ".",  "[0-9]+", "[a0]*", "[^/]+", "[^/0]*", "[^a]",
                     "[^0]+", "(a|00)", "a?", ".*", "(a0)+",  "(a/)*", "0+",    "/+",     "(/[^/]+)*"};
  Words paths;
  for (const std::string& text : texts_of("a0/", 5)) {
    if (!text.empty() && !text.starts_with('/') && !text.ends_with('/') &&
        text.find("//") == std::string::npos)
      paths.push_back("/" + text);
  }
  std::size_t exact = 0;
  for (unsigned seed = 0; seed < rounds(150); ++seed) {
    twin::Dice dice(seed);
    const std::string regex =
        dice.pick({"^/", "^/", "/"}) + dice.text(pieces, 0, 3) + dice.pick({"", "$", "(/|$)"});
    const bool allows = dice.one_in(2);
    const std::string text = dshc::sformat("(version 1) ({} default) ({} file* (regex #\"{}\"))",
                                           allows ? "deny" : "allow", allows ? "allow" : "deny", regex);
    INFO("seed ", seed, ": ", text);
    dshc::Diagnostics errors;
    const dshc::Policy upper = dshc::import::load({"a.sb", text}, dshc::import::Tool::kSbpl, errors);
    REQUIRE_MESSAGE(errors.empty(), errors.front().message);
    exact += &upper.lower_bound() == &upper ? 1U : 0U;
    const dshc::Authorizer most(upper, dshc::Os::kMacos, {}, 0);
    const dshc::Authorizer least(upper.lower_bound(), dshc::Os::kMacos, {}, 0);
    const RE2 compiled(regex);
    for (const std::string& path : paths) {
      const bool is_allowed = RE2::PartialMatch(path, compiled) == allows;
      REQUIRE_MESSAGE((is_allowed ? most : least).ask(dshc::Axis::kRead, path).decision.allowed == is_allowed,
                      path);
    }
  }
  CHECK(exact > rounds(150) / 2);
  CHECK(exact < rounds(150));
}

}  // namespace
}  // namespace test
