// The matcher, the search and the solver against brute force.
#include <doctest/doctest.h>

#include "compiler/items/path_pattern.hpp"
#include "compiler/sets/intersection.hpp"
#include "compiler/sets/path.hpp"
#include "compiler/sets/path_index.hpp"
#include "compiler/sets/solver.hpp"
#include "tests/property/generators.hpp"
#include "tests/support/process.hpp"

namespace test {
namespace {

using namespace dshc;

/// A set of paths in three forms: as dshc holds it, as a predicate built on the brute-force matcher of
/// tests/twin/, and as text for the message of a failure.
struct Expression {
  Set set;
  std::function<bool(const std::string&)> holds;
  std::string text;
};

Expression random_leaf(twin::Dice& dice, Folding folding, bool braces) {
  std::string text = random_path_pattern(dice);
  while (text == "any" || text.ends_with("**") || (!braces && has(text, "{")))
    text = random_path_pattern(dice);
  if (folding != Folding::kNone && dice.one_in(2)) std::ranges::replace(text, 'b', 'B');
  const bool beneath = !dice.one_in(4);
  std::vector<Set> alternatives;
  for (const PathPattern& path : parse_path_pattern(text, false)) {
    alternatives.emplace_back(Pattern("", path.segments, beneath ? Reach::kBeneath : Reach::kExact, folding));
  }
  return {
      Set::of(alternatives),
      [=](const std::string& path) { return twin::matches(text, path, beneath, folding != Folding::kNone); },
      text + (beneath ? "" : "!")};
}

Expression random_expression(twin::Dice& dice, Folding folding, int depth) {
  if (depth == 0 || dice.one_in(6)) return random_leaf(dice, folding, true);
  const Expression a = random_expression(dice, folding, depth - 1);
  const Expression b = random_expression(dice, folding, depth - 1);
  const std::size_t kind = dice.below(3);
  const auto holds = [=](const std::string& p) {
    return kind == 0 ? a.holds(p) || b.holds(p) : a.holds(p) && b.holds(p) == (kind == 1);
  };
  return {kind == 0   ? a.set | b.set
          : kind == 1 ? a.set & b.set
                      : a.set - b.set,
          holds, "(" + a.text + " " + "|&-"[kind] + " " + b.text + ")"};
}

/// The first of short_paths() for which `predicate` holds, or "" if there is none.
std::string first_short_path(const std::function<bool(const std::string&)>& predicate) {
  const auto found = std::ranges::find_if(short_paths(), predicate);
  return found == short_paths().end() ? "" : *found;
}

TEST_CASE("the common patterns of two cover what brute force finds in both") {
  unsigned overlapping = 0;
  for (unsigned seed = 0; seed < rounds(600); ++seed) {
    twin::Dice dice(seed);
    const Expression a = random_leaf(dice, Folding::kNone, false);
    const Expression b = random_leaf(dice, Folding::kNone, false);
    if (a.text.ends_with('!') || b.text.ends_with('!')) continue;
    INFO("seed ", seed, ": ", a.text, " and ", b.text);
    const std::vector<Pattern> common = common_patterns(a.set.pattern(), b.set.pattern()).value();
    const Set found = Set::of(std::vector<Set>(common.begin(), common.end()));
    REQUIRE(first_short_path([&](const std::string& path) {
              return found.contains(path) != (a.holds(path) && b.holds(path));
            }) == "");
    // Brute force sees only short paths.
    REQUIRE(is_empty(((a.set & b.set) - found) | (found - (a.set & b.set))));
    overlapping += common.empty() ? 0U : 1U;
  }
  CHECK(overlapping > rounds(100));
}

TEST_CASE("an expression is empty only if brute force finds nothing, and its witness is real") {
  unsigned empty = 0;
  for (unsigned seed = 0; seed < rounds(1500); ++seed) {
    twin::Dice dice(seed);
    const Expression expression = random_expression(dice, seed % 4 == 0 ? Folding::kCase : Folding::kNone, 3);
    INFO("seed ", seed, ": ", expression.text);
    if (const auto witness = find_witness(expression.set)) {
      INFO("the witness is ", *witness);
      REQUIRE(expression.holds(*witness));
      REQUIRE_FALSE((has(*witness + "/", "/./") || has(*witness + "/", "/../") || has(*witness, "//")));
    } else {
      ++empty;
      REQUIRE(first_short_path(expression.holds) == "");
    }
  }
  CHECK(empty > rounds(200));
}

TEST_CASE("the matcher agrees with fnmatch on every short path") {
  for (unsigned seed = 0; seed < rounds(400); ++seed) {
    twin::Dice dice(seed);
    const Expression leaf = random_leaf(dice, seed % 2 == 0 ? Folding::kCase : Folding::kNone, true);
    INFO("seed ", seed, ": ", leaf.text);
    const auto disagree = [&](const std::string& p) { return leaf.set.contains(p) != leaf.holds(p); };
    REQUIRE(first_short_path(disagree) == "");
  }
}

TEST_CASE("the search finds a shortest path") {
  for (unsigned seed = 0; seed < rounds(1500); ++seed) {
    twin::Dice dice(seed);
    std::vector<Expression> leaves;
    leaves.reserve(5);
    for (std::size_t count = 2 + dice.below(4); count > 0; --count)
      leaves.push_back(random_leaf(dice, Folding::kNone, false));
    const std::size_t inside = 1 + dice.below(2);
    Patterns in;
    Patterns out;
    for (const Expression& leaf : leaves) (in.size() < inside ? in : out).push_back(&leaf.set.pattern());
    const auto wanted = [&](const std::string& path) {
      return std::ranges::all_of(leaves, [&](const Expression& leaf) {
        return leaf.holds(path) == (&leaf < leaves.data() + inside);
      });
    };
    std::size_t budget = kUnitsPerQuestion;
    const auto found = shortest_path(in, out, budget);
    const auto shortest = std::ranges::find_if(short_paths(), wanted);
    INFO("seed ", seed);
    if (found) REQUIRE_MESSAGE(wanted(*found), "the search found ", *found);
    if (shortest != short_paths().end())
      REQUIRE_MESSAGE(found.value().size() <= shortest->size(), "brute force found ", *shortest);
  }
}

TEST_CASE("a moved set holds the same paths under their new name") {
  for (unsigned seed = 0; seed < rounds(300); ++seed) {
    twin::Dice dice(seed);
    const Expression expression = random_expression(dice, Folding::kNone, 1);
    const std::string from = dice.pick({"/a", "/b", "/a/b", "/ab/a"});
    const Set moved = expression.set.moved(from, "/to");
    INFO("seed ", seed, ": ", expression.text, " from ", from);
    const auto disagree = [&](const std::string& path) {
      const std::string rest = path == "/" ? "" : path;
      return moved.contains("/to" + rest) != expression.holds(from + rest);
    };
    REQUIRE(first_short_path(disagree) == "");
  }
}

TEST_CASE("the index agrees with a scan, before and after it sorts itself") {
  twin::Dice dice(1);
  const twin::Words all = twin::short_paths("a-.", 6);
  std::vector<std::string_view> paths{""};
  for (int i = 0; i < 200; ++i) paths.emplace_back(all[1 + dice.below(all.size() - 1)]);
  const PathIndex index(paths);
  for (const std::string& query : all) {
    std::vector<std::size_t> above;
    std::vector<std::size_t> related;
    for (std::size_t i = 0; i < paths.size(); ++i) {
      if (twin::matches(std::string(paths[i]), query)) above.push_back(i);
      if (twin::matches(std::string(paths[i]), query) || twin::matches(query, std::string(paths[i])))
        related.push_back(i);
    }
    INFO("the query is ", query);
    REQUIRE(index.above(query) == above);
    REQUIRE(index.related(query) == related);
  }
}

}  // namespace
}  // namespace test
