#include "grammar/syntax/parser.hpp"

#include <doctest/doctest.h>

#include "compiler/policy/catalogue.hpp"
#include "grammar/support/limits.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "tests/support/policy.hpp"
#include "tests/support/process.hpp"
#include "tests/twin/twin.hpp"

namespace test {
namespace {

using namespace dshc;

std::string outline(const std::vector<syntax::Statement>& statements) {
  std::string text;
  for (const syntax::Statement& s : statements) {
    text += sformat("{}:{}", static_cast<int>(s.kind), s.name.text);
    for (const auto& word : s.words) text += " " + fold_case(word.text);
    for (const auto& item : s.items) text += " <" + item.word.text + ">";
    for (const auto& item : s.excepts) text += " -" + item.word.text;
    text += (s.value ? " =" + s.value->text : "") + (s.reason ? " ?" + s.reason->text : "") + "{" +
            outline(s.body) + "}";
  }
  return text;
}

/// An outline of the syntax tree, or if there are errors "line:column code" for each of them.
std::string parsed(const std::string& bytes) {
  const Source source("p", bytes);
  Diagnostics errors;
  const auto statements = parse(source, errors);
  Words places;
  for (const Diagnostic& e : errors)
    places.push_back(sformat("{}:{} {}", e.span.position().line, e.span.position().column, name_of(e.code)));
  return errors.empty() ? outline(statements) : join(places, "; ");
}

std::string repeated(const std::string& text, std::size_t count) { return join(Words(count, text), ""); }

TEST_CASE("however a file is saved or laid out, it reads the same") {
  const std::string clean = parsed("allow read \"é\", b except \"c\"\nexpose \"d\" because \"it's\"\n");
  CHECK(has(clean, "<é> <b> -c"));
  for (const char* variant : {
           "\xEF\xBB\xBF"
           "allow read \"é\", b except \"c\"\r\nexpose \"d\" because \"it's\"\r\n",
           "allow read \"é\", b except \"c\"\rexpose \"d\" because \"it's\"",
           "ALLOW\tRead\u00A0'é' ,b EXCEPT 'c' ; Expose 'd' Because 'it''s';;",
           "allow read \"é\", # why\n\n  b\n  # more\n  except \"c\"\nexpose \"d\"\n  because \"it's\" # end",
           "allow read [\n\"é\", # one\nb,\n] except [\"c\"]\nexpose [\"d\"] because \"it's\"",
       }) {
    CHECK_MESSAGE(parsed(variant) == clean, variant);
  }
  std::string little = "\xFF\xFE";
  std::string big = "\xFE\xFF";
  for (const char16_t unit : std::u16string(u"deny read \"é😀\"\r\n")) {
    little += {static_cast<char>(unit & 0xFF), static_cast<char>(unit >> 8)};
    big += {static_cast<char>(unit >> 8), static_cast<char>(unit & 0xFF)};
  }
  CHECK(parsed(little) == parsed("deny read \"é😀\""));
  CHECK(parsed(big) == parsed("deny read \"é😀\""));
}

TEST_CASE("keywords are recognised by position only") {
  CHECK(has(parsed("set except = \"a\"\nallow read except except except"), "<except> -except"));
  CHECK(has(parsed("secret env"), "<env>"));
  CHECK(has(parsed("secret env env"), " env <env>"));
  CHECK(has(parsed("secret value, env except x"), "<value> <env> -x"));
  CHECK(has(parsed("mode unconfined"), ":unconfined"));
  CHECK(has(parsed("escalate a-b->c, d"), ":a-b c d"));
  CHECK(parsed("allowed read any") == "1:1 unknown-word");
}

TEST_CASE("several mistakes are reported in one run, each once") {
  CHECK(parsed("alow read any\nallow read \"a\" \"b\"\nallow read any\ndeny read \"open\nset = \"x\"\n") ==
        "1:1 unknown-word; 2:16 syntax-error; 4:11 syntax-error; 5:5 syntax-error");
  CHECK(parsed("allow read [\n  \"a\"\n  \"b\",\n  c,\n]\ndeny raed") ==
        "3:3 syntax-error; 6:10 syntax-error");
  CHECK(parsed("wen linux {\n  alow read any\n}\n}") ==
        "1:1 unknown-word; 2:3 unknown-word; 4:1 syntax-error");
  CHECK(parsed("mode a {\n  when linux { allow read any }") == "1:8 syntax-error");
  CHECK(parsed("deny read \"é\u200B\", “b”") == "1:13 invalid-character; 1:17 invalid-character");
  CHECK(parsed("# note\u2028deny read any") == "1:7 invalid-character");
  CHECK(parsed("deny read \"caf\xE9\"") == "1:15 invalid-text");
}

TEST_CASE("limits end in a diagnostic, not in a crash or a skipped statement") {
  const auto nested = [](std::size_t depth) {
    return repeated("when linux {", depth) + "deny read any" + repeated("}", depth);
  };
  CHECK(has(parsed(nested(limits::kDepth)), "<any>"));
  CHECK(has(parsed(nested(limits::kDepth + 1)), "limit-exceeded"));
  CHECK(has(parsed(repeated("{", 1'000'000)), "limit-exceeded"));
  CHECK(parsed("deny read " + repeated("[", 1'000'000)) == "1:12 syntax-error");
  CHECK(has(parsed("deny read " + repeated("a,", limits::kItems) + "a"), "limit-exceeded"));
  CHECK(parsed(repeated("?\n", 1000)).ends_with("51:1 limit-exceeded"));
  CHECK(codes_of(repeated(" ", limits::kFileBytes + 1)) == "limit-exceeded");
  CHECK(codes_of("deny read \"" + repeated("a", limits::kPatternBytes + 1) + "\"") == "limit-exceeded");
  CHECK(codes_of("deny read \"" + repeated("{", 2000) + "\"") == "limit-exceeded");
  std::string doubling = "set s0 = \"a\"\ndeny read s40\n";
  for (int i = 0; i < 40; ++i) doubling += sformat("set s{0} = s{1}, s{1}\n", i + 1, i);
  CHECK(codes_of(doubling) == "limit-exceeded");
}

TEST_CASE("after any damage to a policy, each deny is either kept or an error is reported") {
  const std::string policy =
      "when linux {\n  deny read \"a\"\n}\nmode m { deny write [\"c\",\n\"d\"] except e }\ndeny exec 'f'\n";
  const std::function<std::size_t(const std::vector<syntax::Statement>&)> denies =
      [&](const auto& statements) {
        std::size_t count = 0;
        for (const auto& s : statements) count += (s.kind == syntax::Kind::kDeny ? 1 : 0) + denies(s.body);
        return count;
      };
  unsigned accepted = 0;
  for (unsigned seed = 0; seed < rounds(4000); ++seed) {
    twin::Dice dice(seed);
    std::string text = policy;
    text.replace(dice.below(text.size()), dice.below(2),
                 dice.pick({"", "{", "}", "[", "]", "\"", "'", ",", ";", "\n", " ", "x"}));
    const Source source("p", text);
    Diagnostics errors;
    const auto statements = parse(source, errors);
    INFO("seed ", seed, "\n", text);
    if (errors.empty()) REQUIRE(denies(statements) == 3);
    accepted += errors.empty() ? 1U : 0U;
  }
  CHECK(accepted > 100);
}

}  // namespace
}  // namespace test
