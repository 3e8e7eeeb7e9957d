// Shortcuts that dshc takes only for speed, each compared with the slow and obvious way to the same answer.
#include <doctest/doctest.h>
#include <re2/re2.h>

#include <filesystem>

#include "compiler/files/walk.hpp"
#include "compiler/import/paths.hpp"
#include "compiler/policy/credentials.hpp"
#include "compiler/policy/literal_prefixes.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/unicode.hpp"
#include "runtime/platform/native_host.hpp"
#include "tests/property/generators.hpp"
#include "tests/support/scratch.hpp"

namespace test {
namespace {

using namespace dshc;

TEST_CASE("every match of a regular expression starts with one of its literal prefixes") {
  unsigned narrowed = 0;
  for (unsigned seed = 0; seed < rounds(20'000); ++seed) {
    twin::Dice dice(seed);
    const std::string pattern =
        dice.text({"a",    "b",     "ab",     "-",    "(", ")",    "(a|b-)",  "|",           "[ab]", "[^a]",
                   "[]|]", "[a-b]", "[\\](]", "*",    "+", "?",    "{0}",     "{1,2}",       "{",    ".",
                   "\\b",  "\\(",   "\\x61",  "\\pL", "^", "(?i)", "\\Q|\\E", "[[:alpha:]]", "é"},
                  0, 6);
    const RE2 regex(pattern, RE2::Quiet);
    if (!regex.ok()) continue;
    const Words prefixes = literal_prefixes(pattern);
    for (int trial = 0; trial < 20; ++trial) {
      const std::string text = dice.text({"a", "a", "b", "b", "-", "A", "|", "(", "é"}, 0, 5);
      re2::StringPiece match;
      if (!regex.Match(text, 0, text.size(), RE2::UNANCHORED, &match, 1)) continue;
      INFO("seed ", seed, ": ", pattern, " in ", text, ", with the prefixes ", prefixes);
      const std::string_view found(match.data(), match.size());
      REQUIRE(
          std::ranges::any_of(prefixes, [&](const std::string& each) { return found.starts_with(each); }));
      narrowed += std::ranges::count(prefixes, "") == 0 ? 1U : 0U;
    }
  }
  CHECK(narrowed > rounds(3000));
}

TEST_CASE("folding a text is folding each of its characters") {
  for (unsigned seed = 0; seed < rounds(2000); ++seed) {
    twin::Dice dice(seed);
    const Words plain{"A", "Z", "z", "@", "[", "/", "\U00100041", "\x80"};
    const std::string text = dice.text(plain, 0, 20) + dice.pick({"", "É", "\u212A", "\U00010400", "\xC2"}) +
                             dice.text(plain, 0, 20);
    std::string expected;
    for (const char32_t c : decode(text)) append(expected, fold_case(c));
    REQUIRE_MESSAGE(fold_case(std::string_view(text)) == expected, "seed ", seed, ": ", text);
  }
}

TEST_CASE("a column on a long line is the number of characters before it") {
  for (unsigned seed = 0; seed < rounds(20); ++seed) {
    twin::Dice dice(seed);
    const Words characters{"a", "é", "\U00010400", "\x80", "\xC2"};
    const Source source("file", "a" + dice.text(characters, 0, 900) + "\n\n" + dice.text(characters, 0, 900));
    Position expected;
    for (std::size_t at = 0; at < source.text().size();) {
      INFO("seed ", seed, ", offset ", at);
      REQUIRE((source.position(at) == expected));
      REQUIRE(source.offset(expected) == at);
      expected = decode(source.text(), at) == '\n' ? Position{expected.line + 1, 1}
                                                   : Position{expected.line, expected.column + 1};
    }
  }
}

TEST_CASE("redacting hides each occurrence of each credential, and a part is redacted as in the whole") {
  for (unsigned seed = 0; seed < rounds(300); ++seed) {
    twin::Dice dice(seed);
    INFO("seed ", seed);
    const Source source("file", "ab" + dice.text({"a", "b", "B", "c"}, 0, 300));
    const std::string& text = source.text();
    Policy policy;
    std::vector<Span> values;
    std::string expected = text;
    bool has_long_value = false;
    for (std::size_t count = 1 + dice.below(5); count > 0; --count) {
      const std::size_t begin = dice.below(text.size());
      const std::size_t size = 1 + dice.below(dice.one_in(10) ? 200 : 8);
      const Span value = values.emplace_back(Span{&source, begin, std::min(begin + size, text.size())});
      policy.literal_credentials.add(value);
      has_long_value |= value.text().size() > LiteralCredentials::kPieceBytes;
      for (std::size_t at = 0; (at = fold_case(text).find(fold_case(value.text()), at)) != std::string::npos;
           ++at)
        expected.replace(at, value.text().size(), value.text().size(), '*');
    }
    const std::string hidden = redacted(policy, text);
    // A piece of a long credential is hidden on its own too.
    if (!has_long_value) REQUIRE(hidden == expected);
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (expected[at] == '*') REQUIRE(hidden[at] == '*');
    }

    const std::size_t begin = dice.below(text.size());
    const std::size_t size = dice.below(20);
    REQUIRE(redacted_part(policy, text, begin, size) == hidden.substr(begin, size));
    const auto touches = [&](const Span& value) { return value.begin <= begin + size && begin <= value.end; };
    REQUIRE(policy.literal_credentials.touch({&source, begin, begin + size}) ==
            std::ranges::any_of(values, touches));
  }
}

TEST_CASE("one imported path lies in another exactly if their patterns meet") {
  for (unsigned seed = 0; seed < rounds(2000); ++seed) {
    twin::Dice dice(seed);
    const auto entry = [&] {
      return import::path_entry(dice.pattern({""}, {"a", "b", "ab", "a$", "*", "**", "a?", "[ab]"}, 3), {},
                                true);
    };
    const import::Entry inner = entry();
    const import::Entry outer = entry();
    INFO("seed ", seed, ": ", inner.text, " in ", outer.text);
    REQUIRE(import::lies_in(inner, outer) ==
            overlap(Set(import::pattern_of(inner.text).exact()), Set(import::pattern_of(outer.text))));
  }
}

TEST_CASE("the walk finds the topmost matches of each pattern, in a tree that is large enough for threads") {
  const Scratch scratch;
  twin::Dice planter(1);
  for (int file = 0; file < 500; ++file)
    scratch.write("." + planter.pattern({""}, {"a", "b", "ab", ".a", "bb"}, 6) + "/c", "");
  Words paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(scratch.root()))
    paths.push_back(entry.path().string().substr(scratch.root().size()));
  const auto host = platform::native_host();
  const FileSystem files(*host, nullptr, scratch.root());

  for (unsigned seed = 0; seed < rounds(40); ++seed) {
    twin::Dice dice(seed);
    std::vector<Pattern> patterns;
    PathSet expected;
    for (const std::string& text :
         {std::string("/**/ab/c"), random_path_pattern(dice) + "/a", random_path_pattern(dice) + "/**/c"}) {
      if (text.starts_with("any") || has(text, "{")) continue;
      patterns.push_back(import::pattern_of(text));
      std::ranges::copy_if(paths, std::inserter(expected, expected.end()), [&](const std::string& path) {
        return twin::matches(text, path, false) && !twin::matches(text, std::string(parent_of(path)));
      });
    }
    Patterns all;
    for (const Pattern& pattern : patterns) all.push_back(&pattern);
    INFO("seed ", seed);
    REQUIRE(walk_patterns(files, all, {{}, seed % 2 == 0}).matches == expected);
  }
}

}  // namespace
}  // namespace test
