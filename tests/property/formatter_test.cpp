#include <doctest/doctest.h>

#include "compiler/queries/diff.hpp"
#include "grammar/support/unicode.hpp"
#include "grammar/syntax/formatter.hpp"
#include "grammar/syntax/parser.hpp"
#include "tests/support/policy.hpp"
#include "tests/support/process.hpp"
#include "tests/twin/twin.hpp"

namespace test {
namespace {

std::string laid_out(const std::string& text) {
  const dshc::Source source("p.dsh", text);
  dshc::Diagnostics errors;
  const auto statements = dshc::parse(source, errors);
  REQUIRE_MESSAGE(errors.empty(), text);
  return dshc::formatted(source, statements);
}

/// Writes a random policy from two seeds: `shape` decides what the policy says, and `mess` how it is typed
/// (spaces, case, quotes and line ends). With `remarks`, the policy also gets comments and blank lines.
class Typist {
 public:
  Typist(unsigned shape, unsigned mess, bool remarks) : shape_(shape), mess_(mess), remarks_(remarks) {}

  std::string policy() { return "mode a" + end() + "set s = \"x\"" + end() + statements(0); }
  unsigned comments = 0;

 private:
  std::string space() { return mess_.pick({" ", " ", "  ", "\t", "\u00A0"}); }
  std::string keyword(const std::string& word) {
    return (mess_.one_in(4) ? dshc::upper_case(word) : word) + space();
  }
  std::string comment() {
    return "# c" + std::to_string(comments++) + "." + mess_.pick({"\n", " \"{[ \n", " it's }, \n"});
  }
  std::string lines() {
    std::string text = mess_.pick({"", " ", "\n"});
    while (remarks_ && mess_.one_in(4)) text += mess_.one_in(3) ? "\n" : space() + comment();
    return text;
  }
  std::string end() {
    const std::string more = remarks_ ? lines() : "";
    return mess_.pick({"\n", ";", " \r\n"}) + more;
  }
  std::string text() {
    const std::string value =
        shape_.pick({"a", "b/*", "é #{c,d}", "it's", "say \"x\"", "\"'", std::string(45, 'l')});
    const char quote = mess_.one_in(2) ? '"' : '\'';
    std::string token(1, quote);
    for (const char c : value) token.append(c == quote ? 2 : 1, c);
    return token + quote;
  }
  std::string items() {
    const bool brackets = mess_.one_in(3);
    std::string list = brackets ? "[" + lines() : "";
    for (std::size_t count = 1 + shape_.below(3); count > 0; --count) {
      list += shape_.one_in(5) ? shape_.pick({"s", "any", "secrets"}) : text();
      list += count > 1 ? "," + lines() : "";
    }
    if (brackets && remarks_ && mess_.one_in(2)) list += ",";
    return brackets ? list + lines() + "]" : list;
  }
  std::string statement(unsigned depth) {
    std::string out;
    switch (shape_.below(depth < 2 ? 7 : 5)) {
      case 0:
        out = keyword("expose") + items();
        out += " " + lines() + keyword("because");
        return out + text();
      case 1:
        return keyword("accept") + "late-path on bwrap," + lines() + "linux " + lines() + keyword("because") +
               "'r'";
      case 5:
      case 6:
        out = keyword("when") + (shape_.one_in(2) ? "mode a" : "linux," + lines() + keyword("macos"));
        out += " {" + (remarks_ ? lines() : "");
        return out + statements(depth + 1) + "}";
      default:
        out = keyword(shape_.pick({"allow", "deny", "assert deny"})) + "read," + lines() + keyword("write");
        out += items();
        if (shape_.one_in(2)) out += " " + lines() + keyword("except");
        return out.ends_with(' ') || out.ends_with('\t') || out.ends_with("\u00A0") ? out + items() : out;
    }
  }
  std::string statements(unsigned depth) {
    std::string all;
    for (std::size_t count = shape_.below(4); count > 0; --count) {
      all += statement(depth);
      all += end();
    }
    return all;
  }

  twin::Dice shape_;
  twin::Dice mess_;
  bool remarks_;
};

TEST_CASE("formatting is idempotent, and keeps the meaning and every comment") {
  for (unsigned seed = 0; seed < rounds(1500); ++seed) {
    Typist typist(seed, seed + 1, true);
    const std::string messy = typist.policy();
    const std::string tidy = laid_out(messy);
    INFO("seed ", seed, "\n", messy, "\n-----\n", tidy);
    REQUIRE(laid_out(tidy) == tidy);
    for (unsigned i = 0; i < typist.comments; ++i) REQUIRE(has(tidy, "# c" + std::to_string(i) + "."));
    if (seed % 20 != 0) continue;
    const Loaded before(messy);
    const Loaded after(tidy);
    REQUIRE(codes_of(before.errors()) == codes_of(after.errors()));
    if (before.errors().empty())
      REQUIRE(dshc::diff(before.policy(), after.policy(), {}).relation() == dshc::Relation::kEquivalent);
  }
}

TEST_CASE("however a policy is typed, it has one layout") {
  for (unsigned seed = 0; seed < rounds(500); ++seed)
    REQUIRE_MESSAGE(
        laid_out(Typist(seed, 1, false).policy()) == laid_out(Typist(seed, seed + 2, false).policy()),
        "seed ", seed);
}

TEST_CASE("the layout") {
  CHECK(laid_out("\n\nALLOW Read,write['a',ANY];mode m{}\n\n\n#c  \nwhen Linux{deny exec "
                 "[\"x\",]except'y'#d\n\n}") ==
        "allow read, write \"a\", any\nmode m\n\n#c\nwhen linux {\n  deny exec [\n    \"x\",\n  ] except "
        "\"y\"  #d\n}\n");
  for (const std::string tidy :
       {"", "# only\n", "dsh 1\nparam A from env = \"x\"\nsetenv a = \"b\"\n", "set e = []\n",
        "secret env [for]\n",
        "mode b unconfined because \"x\"\nescalate a -> b, C\ndefault mode b\napproval never\n",
        "accept x for \"a\" because \"b\"\nsecret value \"a\"\ncreate \"x\"\nsystems linux\nceiling "
        "\"c\"\nuse \"u\"\n"})
    CHECK(laid_out(tidy) == tidy);
}

TEST_CASE("a layout that would say something else is refused") {
  const dshc::Source source("p.dsh", "setenv A = \"b\"\n");
  dshc::Diagnostics errors;
  auto statements = dshc::parse(source, errors);
  statements.front().name.text = "A = \"c\"; setenv B";
  CHECK_THROWS_AS(dshc::formatted(source, statements), dshc::Failure);
}

}  // namespace
}  // namespace test
