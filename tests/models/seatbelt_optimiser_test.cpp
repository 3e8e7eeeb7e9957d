// A profile has to be short enough to review, and must decide as it did before it was shortened.
#include <doctest/doctest.h>

#include "grammar/support/text.hpp"
#include "targets/seatbelt/optimiser.hpp"
#include "targets/seatbelt/seatbelt.hpp"
#include "targets/seatbelt/size.hpp"
#include "tests/models/lowered.hpp"
#include "tests/models/modelled_profile.hpp"
#include "tests/property/generators.hpp"

namespace test {
namespace {

using namespace dshc;

/// The texts of a policy's profile before and after the optimiser.
struct BothProfiles {
  std::string plain;
  std::string optimised;

  explicit BothProfiles(const EffectivePolicy& effective) {
    Gaps gaps(effective, TargetId::kSeatbelt);
    const seatbelt::Profile profile = seatbelt::plain_profile(effective, false, gaps);
    plain = seatbelt::profile_text(profile, "denied");
    optimised = seatbelt::profile_text(seatbelt::optimised(profile), "denied");
  }

  /// The first access to one of `paths` that the two decide differently, or "".
  [[nodiscard]] std::string difference(const Values& values, const std::set<std::string>& paths,
                                       sbpl::RegexModel model = {}) const {
    const ModelledProfile before(plain, values, model);
    const ModelledProfile after(optimised, values, model);
    for (const std::string& path : paths) {
      for (const char* operation :
           {"file-read-data", "file-read-metadata", "file-write-data", "file-write-create",
            "file-write-unlink", "file-ioctl", "process-exec", "network-outbound", "network-bind"}) {
        for (const char* type : {"DIRECTORY", "REGULAR-FILE"}) {
          const Access access{operation, path, {{"vnode-type", type}}};
          if (before.allows(access) != after.allows(access))
            return sformat("{} {} ({})", operation, path, type);
        }
      }
    }
    return "";
  }
};

/// A policy whose rules share sets and secrets. Some sets have the names of Scheme's or Seatbelt's own words,
/// and some those that the optimiser gives to its procedures.
std::string random_policy_with_sets(twin::Dice& dice) {
  const auto pattern = [&] {
    const std::string text = random_path_pattern(dice);
    return text == "any" ? "\"/a\"" : "\"" + dice.pick({"", "~", "$WORKSPACE"}) + text + "\"";
  };
  Words names{"secrets"};
  const auto items = [&] {
    Words chosen{dice.one_in(2) ? dice.pick(names) : pattern()};
    while (!dice.one_in(3)) chosen.push_back(pattern());
    return join(chosen, ", ");
  };
  std::string text = "secret " + pattern() + ", " + pattern() + "\n";
  for (const char* name : {"home", "subpath", "define", "readable", "pinned", "file-read-data", "tools"}) {
    if (dice.one_in(2)) continue;
    text += sformat("set {} = {}, {}\n", name, pattern(), pattern());
    names.emplace_back(name);
  }
  for (std::size_t count = 2 + dice.below(6); count > 0; --count) {
    text += (dice.one_in(3) ? "deny " : "allow ") + dice.pick(path_axes()) + " " + items();
    text += dice.one_in(3) ? " except " + items() + "\n" : "\n";
  }
  return text;
}

TEST_CASE("the optimised profile of a random policy decides as the plain one does") {
  unsigned shortened = 0;
  for (unsigned seed = 0; seed < rounds(200); ++seed) {
    twin::Dice dice(seed);
    const Values values{{"HOME", "/a/b"}, {"WORKSPACE", dice.pick({"/b", "/a", "/a/b/a"})}};
    const Loaded loaded(random_policy_with_sets(dice));
    INFO("seed ", seed, "\n", loaded.policy().source().text());
    const bool with_values = seed % 2 == 0;
    const BothProfiles both(loaded.effective(Os::kMacos, with_values ? values : Values{}));
    std::set<std::string> paths;
    for (int i = 0; i < 30; ++i)
      paths.insert(dice.pattern({"", "/a/b", values.at("WORKSPACE")},
                                {"a", "b", "A", "ab", ".a", "c", "bb", ".env"}, 3));
    INFO(both.optimised);
    REQUIRE(both.difference(values, paths, {seed % 3 == 0, seed % 5 != 0}) == "");
    shortened += both.optimised.size() < both.plain.size() ? 1U : 0U;
  }
  CHECK(shortened > rounds(100));
}

TEST_CASE("the optimised profile of each golden policy decides as the plain one does") {
  for (const std::string& policy : golden_policies(Os::kMacos)) {
    const Loaded loaded(policy);
    const BothProfiles both(loaded.effective(Os::kMacos));
    CHECK_MESSAGE(
        both.difference(mac_values(), paths_around(loaded.effective(Os::kMacos, mac_values()))) == "",
        policy);
  }
}

TEST_CASE("stock TinyScheme runs each golden profile, given only Seatbelt's own words") {
  if (!installed("tinyscheme")) return;
  const Scratch scratch;
  for (const std::string& policy : golden_policies(Os::kMacos)) {
    scratch.write("profile.sb", Lowered(Loaded(policy).effective(Os::kMacos), "seatbelt").artifact);
    const Result result = run({"tinyscheme", source_path("tests/models/subpaths.scm")}, {scratch.root()});
    CHECK_MESSAGE(result.out.ends_with("end"), policy, result.err);
  }
}

std::size_t occurrences(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

TEST_CASE("the starter's profile is short, names each set once, and cites each rule") {
  const Scratch scratch;
  REQUIRE(run({binary_path("dshc"), "init"}, scratch.launch()).status == 0);
  const std::string profile =
      run({binary_path("dshc"), "compile", "policy.dsh", "-t", "seatbelt"}, scratch.launch()).out;
  CHECK(profile.size() < 20'000);
  for (const char* once : {"(define secrets", "(define host-code", "\"/.gnupg\""})
    CHECK_MESSAGE(occurrences(profile, once) == 1, std::string(once));
  const Words lines = split(read_file(scratch / "ws/policy.dsh"), '\n');
  unsigned cited = 0;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (!lines[i].starts_with("allow write") && !lines[i].starts_with("deny write")) continue;
    CHECK(has(profile, sformat("; policy.dsh:{}: {}\n", i + 1, lines[i].substr(0, lines[i].find("  #")))));
    ++cited;
  }
  CHECK(cited == 2);
}

TEST_CASE("the profile of the preset with any one agent is short") {
  const Scratch scratch;
  for (const std::string agent : {"claude-code", "codex", "gemini", "opencode"}) {
    const Result result = scratch.dshc(
        "compile", "use \"preset/coding-agent\"\nuse \"std/agents/" + agent + "\"\nallow connect \"*:443\"\n",
        {"-t", "seatbelt"});
    REQUIRE(result.status == 0);
    CHECK_MESSAGE(result.out.size() < 28'000, agent);
  }
}

TEST_CASE("a set does not take the name of a procedure") {
  const Loaded loaded("param PATHS\nset in = \"/a\", \"/b\"\nallow read in, \"$PATHS/{a,b,c}\"\n");
  CHECK(BothProfiles(loaded.effective(Os::kMacos)).difference({{"PATHS", "/p"}}, {"/a", "/p/a", "/p/d"}) ==
        "");
}

TEST_CASE("a rule's text cannot end the comment that quotes it") {
  const Loaded loaded("allow read [\n  \"/a\", # (allow default)\n  \"/b\",\r\n]\n");
  const ModelledProfile profile(Lowered(loaded.effective(Os::kMacos), "seatbelt").artifact, {});
  CHECK(profile.allows({"file-read-data", "/b"}));
  CHECK_FALSE(profile.allows({"file-read-data", "/d"}));
}

/// The slow twin of compiled_size(). Each prefix is a byte in the tree, and an edge ends at each prefix that
/// is a whole string or is followed by two different bytes.
std::size_t size_by_prefixes(const std::set<std::string>& strings) {
  std::map<std::string, std::set<char>> followers;
  for (const std::string& string : strings) {
    for (std::size_t length = 1; length <= string.size(); ++length) {
      std::set<char>& next = followers[string.substr(0, length)];
      if (length < string.size()) next.insert(string[length]);
    }
  }
  const auto edges = std::ranges::count_if(
      followers, [&](const auto& each) { return strings.contains(each.first) || each.second.size() > 1; });
  return followers.size() + static_cast<std::size_t>(edges) * 19 / 4;
}

TEST_CASE("the compiled size is that of a tree of prefixes") {
  for (unsigned seed = 0; seed < rounds(300); ++seed) {
    twin::Dice dice(seed);
    std::set<std::string> strings;
    for (std::size_t count = dice.below(12); count > 0; --count) strings.insert(dice.pick(short_paths()));
    REQUIRE_MESSAGE(seatbelt::compiled_size(strings) == size_by_prefixes(strings), "seed ", seed);
  }
}

/// `count` paths, each `start`, a number of six digits, and `end`.
std::set<std::string> numbered_paths(const std::string& start, const std::string& end, int count) {
  std::set<std::string> paths;
  for (int i = 0; i < count; ++i) paths.insert(sformat("{}{:06}{}", start, i, end));
  return paths;
}

// The sizes are from procage's research notes for `001-kernel-facts`, taken on macOS 26.6.2.
TEST_CASE("the compiled size is within 1% of the sizes that Apple's compiler reported") {
  const auto near = [](std::size_t estimate, double measured) {
    return static_cast<double>(estimate) == doctest::Approx(measured).epsilon(0.01);
  };
  CHECK(near(seatbelt::compiled_size(numbered_paths("/private/tmp/dir", "/file", 5000)), 57'249));
  CHECK(near(seatbelt::compiled_size(numbered_paths("/private/tmp/dir", "/file", 10'000)), 113'548));
  CHECK(near(seatbelt::compiled_size(numbered_paths("/private/tmp/file", "", 10'000)), 63'995));
}

TEST_CASE("a profile is refused if all the rules of an operation are too large for Apple's compiler") {
  const auto compile = [](int count) {
    std::string policy;
    for (const std::string& path : numbered_paths("/private/tmp/dir", "/file", count))
      policy += "allow read \"" + path + "\"\n";
    return Lowered(Loaded(policy).effective(Os::kMacos), "seatbelt");
  };
  CHECK_NOTHROW(compile(5000));
  CHECK_THROWS_AS(compile(10'000), Refusal);
}

}  // namespace
}  // namespace test
