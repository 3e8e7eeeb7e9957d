// The translation of `secret value` patterns for grep, against RE2 and grep itself.
#include "targets/common/extended_regex.hpp"

#include <doctest/doctest.h>

#include <algorithm>

#include "compiler/policy/credential_pattern.hpp"
#include "tests/support/process.hpp"
#include "tests/twin/twin.hpp"

namespace test {
namespace {

/// Checks that grep finds each of `values` in which RE2 finds `regex`. Returns how many those are.
std::size_t check_grep_finds(const std::string& regex, const dshc::ExtendedRegex& translated,
                             const Words& values) {
  const dshc::CredentialPattern pattern(regex);
  std::string lines;
  std::size_t count = 0;
  for (std::string value : values) {
    const std::vector<std::string_view> matches = pattern.find_in(value);
    if (matches.empty()) continue;
    ++count;
    if (translated.spans_lines) {
      std::ranges::replace(value, '\n', '\r');
    } else {
      // Keep the line on which the first match starts, as grep would see it.
      const auto start = static_cast<std::size_t>(matches.front().data() - value.data());
      value.resize(std::min(value.find('\n', start), value.size()));
      value.erase(0, value.rfind('\n') + 1);
    }
    lines += value + "\n";
  }
  const Result missed =
      run_unrecorded({"grep", "-avE", "-e", translated.text}, {"", lines, {{"LC_ALL", "C"}}});
  INFO(regex, " became ", translated.text);
  CHECK(missed.status == 1);
  CHECK(missed.out == "");
  return count;
}

TEST_CASE("grep finds a credential where its syntax and RE2's differ") {
  if (!installed("grep")) return;
  const std::vector<Words> cases{{R"(\b-key)", "a-key"},  {R"(\b(a|-)b)", "x-b"}, {R"(\ba?-b)", "x-b"},
                                 {R"(-(a|\bb))", "-b"},   {"a[^b]c", "aéc"},      {R"(a\S{2}c)", "aééc"},
                                 {R"(a\sb)", "a\nb"},     {"xa{,2}b", "xa{,2}b"}, {"a}?b", "ab"},
                                 {R"([\w-a]!)", "-!"},    {R"(\b?a)", "ba"},      {"^?a", "ba"},
                                 {R"(a\b{2})", "a"},      {"[-^]{2}", "^-"},      {"[+--]{3}", "+,-"},
                                 {R"([\--9]{3})", "-.9"}, {R"([\-^])", "^"}};
  for (const Words& each : cases) {
    const std::string& regex = each.front();
    const auto translated = dshc::extended_regex(regex);
    CHECK_MESSAGE((translated && check_grep_finds(regex, *translated, {each.back()}) == 1), regex);
  }
  for (const char* regex : {R"([^\n-z])", "[]a]", "(?i)a", "é"})
    CHECK_MESSAGE(!dshc::extended_regex(regex).has_value(), std::string(regex));
}

TEST_CASE("grep finds all that RE2 finds for a random pattern") {
  if (!installed("grep")) return;
  const Words pieces{"a",   "a",   "1",   "-",   " ",     ".",    "\\.",    "\\w",     "\\W",   "\\d",
                     "\\s", "\\S", "\\b", "\\b", "[a-k]", "[^a]", "[\\w-]", "[^\\s1]", "(a|-)", "(?:a|\\b1)",
                     "|",   "*",   "+",   "?",   "+?",    "{2}",  "{0,1}",  "{,2}",    "}",     "[^a\\n]"};
  const Words characters{"a", "a", "1", "-", " ", ".", "é", "😀", "\n", "}"};
  std::size_t found = 0;
  for (unsigned seed = 0; seed < rounds(300); ++seed) {
    twin::Dice dice(seed);
    const std::string regex = dice.text(pieces, 1, 5);
    if (dshc::CredentialPattern(regex).error()) continue;
    Words values(200);
    for (std::string& value : values) value = dice.text(characters, 1, 5);
    if (const auto translated = dshc::extended_regex(regex))
      found += check_grep_finds(regex, *translated, values);
  }
  CHECK(found > rounds(300));
}

}  // namespace
}  // namespace test
