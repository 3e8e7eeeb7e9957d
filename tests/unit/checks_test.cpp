#include <doctest/doctest.h>

#include "compiler/policy/catalogue.hpp"
#include "compiler/resolve/standard_library.hpp"
#include "compiler/sets/solver.hpp"
#include "targets/target.hpp"
#include "tests/support/policy.hpp"
#include "tests/support/scratch.hpp"

namespace test {
namespace {

using namespace dshc;

/// The codes that `check --target` raises for a policy. That command does not look at the files of this
/// machine.
std::string target_codes(const std::string& text, const Target& target) {
  const Loaded loaded(text);
  REQUIRE_FALSE(reaches(loaded.findings(), Severity::kError));
  const Result result = Scratch().dshc("check", text, {"--target", target.name(), "--format", "json"});
  const json report = json::parse(result.out);
  std::string codes;
  for (const json& diagnostic : report["diagnostics"]) codes += diagnostic["code"].get<std::string>() + " ";
  return codes;
}

TEST_CASE("each example of the catalogue raises its code, and its correction is clean") {
  for (const CodeInfo& code : catalogue()) {
    const std::string name(code.name);
    INFO(name);
    CHECK_FALSE(code.explanation.empty());
    if (code.wrong.empty()) continue;
    if (code.targets.empty()) {
      CHECK(codes_of(example(code.wrong)) == name);
      CHECK(codes_of(example(code.corrected)) == "");
      continue;
    }
    const Target& target = target_of(code.targets.front());
    // `check` skips unconfined modes, so it never raises this code.
    if (name == "unconfined-mode") continue;
    CHECK(has(target_codes(example(code.wrong), target), name));
    CHECK_FALSE(has(target_codes(example(code.corrected), target), name));
  }
}

TEST_CASE("applying a finding's help removes the finding") {
  for (const CodeInfo& code : catalogue()) {
    if (code.family != Family::kCheck || code.wrong.empty() || code.name == "analysis-limit") continue;
    const std::string text = example(code.wrong);
    const Loaded loaded(text);
    const Diagnostic finding = loaded.findings().at(0);
    INFO(text, finding.help);
    const Loaded mended(fixed(text, finding));
    CHECK(codes_of(mended.errors()) == "");
    CHECK_FALSE(has(codes_of(mended.findings()), std::string(name_of(finding.code))));
    // A fix at the end of the text adds a statement. Pasting the help there, as it is printed, must work too.
    if (finding.fix->span.begin == text.size())
      CHECK_FALSE(has(codes_of(text + finding.help), std::string(name_of(finding.code))));
  }
}

TEST_CASE("near misses stay quiet") {
  for (const char* statements : {
           "deny read \"/nowhere\"",
           "allow read \".\"\ndeny read \"./*.pem\", \"notes\"",
           "allow read \"docs\"\ndeny write \"docs\"",
           "allow write \"out\" except host-code, \"out/keep\"\nassert allow write \"out\"",
           "mode a\nmode b { deny read \"docs\" }\nallow read \"docs\"",
           "allow connect \"*\", \"udp://*:2375\"",
           "allow env \"DEPLOY_URL\"\nexpose env \"DEPLOY_URL\" because \"it holds a password\"",
           "setenv REMOTE = \"https://user@example.com\"\n# sk-short is no key",
           "allow read \"~/Documents/spec\"\naccept personal-readable for \"~/Documents/spec\" because \"it "
           "is public\"",
           "when windows { assert deny read \"C:/secret\" }",
           "allow read \"logs/*a????????????????????\"\nassert deny read \"logs\" except \"logs/*a*\"",
       }) {
    CHECK_MESSAGE(codes_of(example(statements)).empty(), statements, ": ", codes_of(example(statements)));
  }
}

TEST_CASE("faults that hide in one mode, on one system or between patterns are found") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"use \"std/base\"\nmode a { allow connect, listen none }\nmode b", "axis-uncovered"},
      {"use \"std/base\"\nallow listen none\nwhen linux, macos { allow connect none }", "axis-uncovered"},
      {"use \"std/system\"\nallow write, socket, connect, listen, env none\nallow read \"~/.s[r-t]?\"",
       "secret-readable"},
      {"use \"std/system\"\nallow write, socket, connect, listen, env none\nallow read \"~/.SSH\"",
       "secret-readable"},
      {"use \"std/system\"\nallow write, connect, listen, env none\nallow socket \"/run\"",
       "secret-readable"},
      {"allow service \"com.apple.pasteb*\"", "secret-readable"},
      {"assert deny read \"a\" except \"a\"", "assertion-failed"},
      {"assert deny read none", "assertion-failed"},
      {"allow read \"*.c\"\nassert allow read \"*.[ch]\"", "assertion-failed"},
      {"mode a\nmode b unconfined because \"x\"\nwhen mode b { assert deny write \"/etc\" }",
       "assertion-failed"},
      {"mode a\nmode b\nescalate a -> b", "escalation-not-wider"},
      {"mode a { allow env \"X\" }\nmode b unconfined because \"x\"\nescalate a -> b",
       "escalation-not-wider"},
      {"allow read \"~/Documents\"\naccept personal-readable for \"~/Documents/spec\" because \"x\"",
       "personal-readable"},
      {"allow read \"~/Documents\"\naccept personal-readable on bwrap because \"x\"", "personal-readable"},
      {"allow write \"vendor\"", "host-code-writable"},
      {"deny exec \"curl\"", "top-level-only"},
      {"allow read \"~/.aws\"", "shadowed-allow"},
      {"expose \"~/notes\" because \"x\"", "ineffective-rule"},
      {"allow exec \"/opt/tool\"", "ineffective-rule"},
      {"accept daemon-reachable because \"x\"", "ineffective-rule"},
      {"accept metadata on seatbelt because \"x\"", "ineffective-rule"},
      {"systems windows\ndeny read \"/data\"", "ineffective-rule"},
      {"param UNUSED", "unused-name"},
      {"deny read \"a/b\" except \"a\"", "ineffective-rule"},
      {"param GH_TOKEN from env\nparam X = \"$GH_TOKEN\"\nsetenv Y = \"$X\"", "secret-passed"},
  };
  for (const auto& each : cases) {
    Diagnostics findings = Loaded(example(each.first)).findings();
    std::erase_if(findings, [](const Diagnostic& finding) { return finding.severity == Severity::kNote; });
    CHECK_MESSAGE(codes_of(findings) == each.second, each.first);
  }
}

TEST_CASE("one cause gives one finding") {
  const Loaded loaded("mode a\nmode b\nallow read any\nallow read \"~\"");
  const Diagnostics findings = loaded.findings();
  CHECK(std::ranges::count(findings, Code::kSecretReadable, &Diagnostic::code) == 1);
  CHECK(std::ranges::count(findings, Code::kAxisUncovered, &Diagnostic::code) == 1);
  CHECK(findings.front().help == "allow write, exec, socket, connect, listen, env none");
}

TEST_CASE("a pattern built to explode ends in a verdict or analysis-limit, never in a pass") {
  const std::string bomb = "\"**/*a" + std::string(20, '?') + "\"";
  for (const std::string& rules : {"allow read " + bomb + "\nassert deny read \"**/*b*\"",
                                   "allow read \".\"\ndeny read " + bomb + "\nassert deny read \"**/*[ab]" +
                                       std::string(20, '?') + "\""}) {
    const std::string codes = codes_of(example(rules));
    CHECK_MESSAGE((has(codes, "assertion-failed") || has(codes, "analysis-limit")), rules,
                  "\nraises: ", codes);
  }
}

TEST_CASE("every module resolves, and every preset passes with no finding") {
  for (const Module& module : standard_modules()) {
    const std::string use = "use \"" + std::string(module.name) + "\"\n";
    INFO(use);
    if (module.name.starts_with("preset/")) {
      CHECK(codes_of(use) == "");
      continue;
    }
    // A module that is not a preset may leave axes uncovered, for the policy that uses it to decide. It may
    // have no other finding.
    const Loaded loaded(use);
    CHECK(codes_of(loaded.findings()) == "axis-uncovered");
    CHECK(has(loaded.findings().front().help, "connect, listen"));
  }
}

TEST_CASE("the standard library keeps its promises on every system") {
  for (const Os os : kSystems) {
    INFO(name_of(os));
    const Loaded system("use \"std/system\"");
    const EffectivePolicy effective = system.effective(os);
    CHECK_FALSE(is_empty(effective.allowed(Axis::kExec)));
    CHECK(is_empty(effective.allowed(Axis::kWrite)));
    CHECK_FALSE(system.allows(Axis::kRead, "~/x", os));

    const Loaded modes("use \"std/modes\"");
    CHECK(is_empty(modes.effective(os).allowed(Axis::kWrite)));
    CHECK_FALSE(modes.allows(Axis::kRead, "~/Documents/a", os));
    CHECK(modes.allows(Axis::kWrite, "src/a", os, {}, "workspace-write"));
    CHECK_FALSE(modes.allows(Axis::kWrite, "sub/.git/hooks/pre-commit", os, {}, "workspace-write"));
    CHECK_FALSE(modes.allows(Axis::kEnv, "GH_TOKEN", os, {}, "danger-full-access"));
    const Loaded devices("use \"std/devices\"");
    CHECK(is_subset(devices.effective(os).allowed(Axis::kWrite),
                    modes.effective(os, {}, "workspace-write").allowed(Axis::kWrite)));

    const Loaded agent("use \"preset/coding-agent\"");
    CHECK(agent.allows(Axis::kRead, "~/.ssh/agent-ci", os));
    CHECK(agent.allows(Axis::kWrite, "~/.cargo/registry/x", os));
    CHECK(agent.allows(Axis::kExec, "~/.cargo/bin/cargo", os));
    CHECK_FALSE(agent.allows(Axis::kWrite, "~/.cargo/bin/cargo", os));
    CHECK_FALSE(agent.allows(Axis::kRead, "~/notes", os));
    CHECK(is_empty(agent.effective(os).allowed(Axis::kConnect)));
  }
}

TEST_CASE("a dependency's environment file is no secret, unless the policy asserts that it is") {
  const std::string preset = "use \"preset/coding-agent\"\n";
  for (const char* path : {"node_modules/a/.env", "app/venv/lib/site-packages/a/.env.local"}) {
    INFO(path);
    CHECK(Loaded(preset + "assert deny read \".env\"").allows(Axis::kWrite, path));
    const Loaded asserting(preset + "assert deny read \"**/.env\"");
    CHECK_FALSE(asserting.allows(Axis::kRead, path));
    CHECK(codes_of(asserting.findings()) == "");
  }
  CHECK_FALSE(Loaded(preset).allows(Axis::kRead, "app/.env"));
  CHECK_FALSE(Loaded(preset).allows(Axis::kRead, ".env/node_modules"));
  CHECK_FALSE(Loaded(preset).allows(Axis::kRead, ".env.template/.env"));
}

}  // namespace
}  // namespace test
