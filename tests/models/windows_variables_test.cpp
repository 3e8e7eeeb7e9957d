// Compares the variables that the PowerShell script builds with those of filtered_environment().
#include <doctest/doctest.h>

#include "compiler/policy/credential_pattern.hpp"
#include "compiler/semantics/environment.hpp"
#include "grammar/support/digest.hpp"
#include "grammar/support/text.hpp"
#include "tests/models/lowered.hpp"
#include "tests/twin/twin.hpp"

namespace test {
namespace {

using namespace dshc;

json script_input(const json& manifest, const Environment& caller, const Words& define = {}) {
  json pairs = json::array();
  for (const auto& [name, value] : caller) pairs.push_back(json::array({base64(name), base64(value)}));
  return {{"manifest", manifest}, {"caller", pairs}, {"define", define}};
}

/// For each input, what the script makes of it: `variables`, or an `error`.
json ask_script(const json& inputs) {
  const Scratch scratch;
  scratch.write("sandbox.ps1", scratch.dshc("compile", kBase, {"-t", "windows", "--format", "ps1"}).out);
  scratch.write("cases.json", inputs.dump());
  const Result result =
      powershell(scratch, "windows_variables.ps1", {scratch / "sandbox.ps1", scratch / "cases.json"});
  REQUIRE_MESSAGE(result.status == 0, result.err);
  return json::parse(result.out);
}

json manifest_of(const Loaded& loaded) {
  return json::parse(Lowered(loaded.effective(Os::kWindows), "windows").artifact);
}

/// A usable expression, with the syntax and the classes on which RE2 and .NET differ.
std::string random_regex(twin::Dice& dice) {
  const Words pieces{
      "a",           "a",        "k",         "K",       "1",          "é",     "😀",          "-",
      " ",           ".",        "\\.",       "\\w",     "\\W",        "\\d",   "\\s",        "\\S",
      "\\b",         "\\B",      "^",         "$",       "\\z",        "\\n",   "[a-k]",      "[^a]",
      "[]a]",        "[a-z-[k]", "[^\\s\\d]", "\\pL",    "\\p{Greek}", "\\x61", "\\x{1F600}", "\\141",
      "[[:upper:]]", "[😀-😎]",    "\\Q.{\\E",  "(?i)",    "(?s)",       "(?m)",  "(?-i)",      "(?U)",
      "(a|1)",       "(?i:k)",   "(?P<n>a|)", "(?:^|-)", "|",          "*",     "+",          "?",
      "+?",          "{2}",      "{1,}",      "{,2}",    "{01}",       "#"};
  for (;;) {
    std::string regex = dice.text(pieces, 1, 4);
    if (!CredentialPattern(regex).error()) return regex;
  }
}

std::string random_policy(twin::Dice& dice) {
  const Words globs{"A", "b", "_", "É", "KEY", "*", "*", "?", "[a-c]", "[!a]", "(", "."};
  // No rule passes the names that the script gives folders of its own.
  std::string text =
      dice.policy({"env"}, 4, [&] { return dice.text(globs, 1, 2) + (dice.one_in(2) ? "*" : "?"); }).text();
  text += "deny env \"{HOME,TEMP,TMP,TMPDIR}\"\nparam P from env = \"none\"\n";
  if (dice.one_in(2)) text += "allow env any\n";
  if (dice.one_in(3))
    text += sformat("expose env \"{}\" because \"x\"\n", dice.pick({"A*", "P", "SET", "*b"}));
  if (dice.one_in(2)) text += sformat("setenv SET = \"{}\"\n", dice.pick({"$P", "$P/$P", "~/x", "$TMPDIR"}));
  return text;
}

TEST_CASE("the ps1 script filters variables as dshc does, for random policies and values") {
  if (!powershell_is_here()) return;
  const Words name_parts{"a", "B", "_", "é", "KEY", "c", "(", ".", "😀"};
  const Words value_parts{"a", "a", "k", "K",      "\u212A", "1",  "\u0663", "é", "λ",
                          "😀", "-", " ", "\u00A0", "\v",     "\n", ".{",     "]", "#"};
  const Words tokens{"ghp_" + std::string(16, 'x'),
                     "ghp_" + std::string(15, 'x'),
                     "AKIA" + std::string(16, 'X'),
                     "https://u:p@h",
                     "Bearer " + std::string(20, 'x'),
                     "eyJa.eyJb.c",
                     "é",
                     "x",
                     " "};
  json inputs;
  std::vector<std::pair<std::string, json>> expected;
  for (unsigned seed = 0; seed < rounds(300); ++seed) {
    twin::Dice dice(seed);
    const std::string regex = random_regex(dice);
    const Loaded loaded(random_policy(dice) + sformat("secret value \"{}\"\n", regex));
    // A pattern may match the policy's own text, which is an error.
    if (!loaded.errors().empty()) continue;
    Environment caller;
    for (unsigned number = 0; number < 30; ++number) {
      caller[dice.text(name_parts, 1, 3) + std::to_string(number)] =
          dice.one_in(5) ? dice.text(tokens, 1, 3) : dice.text(value_parts, 1, 5);
    }
    caller["P"] = "p" + dice.text(dice.one_in(3) ? tokens : value_parts, 1, 3);
    inputs.push_back(script_input(manifest_of(loaded), caller));
    const Values values{{"HOME", "C:/Users/u"}, {"TMPDIR", "C:\\temp"}, {"P", caller["P"]}};
    json& outcome = expected.emplace_back(loaded.policy().source().text(), json()).second;
    try {
      outcome = filtered_environment(loaded.effective(Os::kWindows, values), caller);
    } catch (const Failure&) {
      outcome = "refused";
    }
  }
  REQUIRE(expected.size() > rounds(300) / 2);
  const json outputs = ask_script(inputs);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    INFO(expected[i].first, outputs.at(i).dump());
    const bool refused = has(outputs.at(i).value("error", ""), "looks like a credential");
    REQUIRE(outputs.at(i).value("variables", json(refused ? "refused" : "failed")) == expected[i].second);
  }
}

TEST_CASE("the ps1 script binds the parameters of a setenv at launch, and keeps text as it is") {
  if (!powershell_is_here()) return;
  const json manifest = manifest_of(Loaded(R"(param NEEDED
param INNER from env = "default"
param OUTER = "<$INNER>"
setenv A = "$NEEDED $OUTER"
setenv WHEN = "2024-01-02T03:04:05+01:00"
setenv THEN = "/Date(1)/"
setenv QUOTES = "'‘’ [$](exit) %PATH%"
setenv EMPTY = ""
)"));
  const json outputs = ask_script(json::array(
      {script_input(manifest, {{"INNER", " "}, {"SystemRoot", "C:\\Windows"}, {"PATH", "x"}}, {"NEEDED=a=b"}),
       script_input(manifest, {{"inner", "given"}, {"OUTER", "ignored"}}, {"NEEDED=n"}),
       script_input(manifest, {{"INNER", "given"}}, {"NEEDED=n", "INNER=defined"}),
       script_input(manifest, {{"NEEDED", "ignored"}})}));
  CHECK(outputs.at(0).at("variables") == json{{"A", "a=b <default>"},
                                              {"WHEN", "2024-01-02T03:04:05+01:00"},
                                              {"THEN", "/Date(1)/"},
                                              {"QUOTES", "'‘’ $(exit) %PATH%"},
                                              {"EMPTY", ""},
                                              {"SystemRoot", "C:\\Windows"}});
  CHECK(outputs.at(1).at("variables").at("A") == "n <given>");
  CHECK(outputs.at(2).at("variables").at("A") == "n <defined>");
  CHECK(outputs.at(3).at("error") == "NEEDED has no value; pass -Define NEEDED=...");
}

TEST_CASE("the ps1 script sets the proxy's variables, unless the policy sets them") {
  if (!powershell_is_here()) return;
  const Scratch scratch;
  const std::string policy = R"(allow read, write, exec, socket, listen none
allow connect "example.com:443"
allow env "HTTPS_PROXY"
setenv NO_PROXY = "mine"
)";
  const Result compiled = scratch.dshc("compile", policy, {"-t", "windows", "--proxy-port", "3128"});
  const json outputs =
      ask_script(json::array({script_input(json::parse(compiled.out), {{"HTTPS_PROXY", "old"}})}));
  const std::string proxy = "http://127.0.0.1:3128";
  CHECK(outputs.at(0).at("variables") == json{{"http_proxy", proxy},
                                              {"https_proxy", proxy},
                                              {"all_proxy", proxy},
                                              {"NO_PROXY", "mine"},
                                              {"NODE_USE_ENV_PROXY", "1"}});
}

TEST_CASE("the ps1 script withholds a value that it cannot judge exactly") {
  if (!powershell_is_here()) return;
  const json manifest = manifest_of(Loaded(R"(allow env "V*"
secret value "^(x|xx)+y"
secret value "<\C{2}>"
)"));
  const Environment caller{{"V_SLOW", std::string(64, 'x')}, {"V_BYTES", "<é>"}, {"V_PLAIN", "xx"}};
  CHECK(ask_script(json::array({script_input(manifest, caller)})).at(0).at("variables") ==
        json{{"V_PLAIN", "xx"}});
}

}  // namespace
}  // namespace test
