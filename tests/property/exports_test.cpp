// Exports random policies as other tools' settings, imports those again, and compares the result with what
// the twin, the brute-force evaluator in tests/twin/, says of the original policy.
#include <doctest/doctest.h>

#include "compiler/import/import.hpp"
#include "compiler/queries/authorizer.hpp"
#include "targets/target.hpp"
#include "tests/models/seatbelt_model.hpp"
#include "tests/property/generators.hpp"
#include "tests/support/policy.hpp"
#include "tests/support/process.hpp"

namespace test {
namespace {

using dshc::Axis;
using dshc::Os;

const Words& export_roots() {
  static const Words roots{"/h", "/h/ws", "/srv"};
  return roots;
}

Words paths_under(const Words& roots) {
  Words paths;
  for (const std::string& root : roots) {
    for (const char* first : {"", "/a", "/b", "/ab", "/c"}) {
      for (const char* second : {"", "/a", "/b", "/c/a", "/a/b"}) paths.push_back(root + first + second);
    }
  }
  return paths;
}

dshc::Policy read_back(const std::string& tool, const std::string& text) {
  dshc::Diagnostics errors;
  // `--from` cannot name mxc, whose requests are read only to check them.
  const auto reader = tool == "mxc" ? dshc::import::Tool::kMxc : dshc::import::tool_named(tool);
  dshc::Policy policy = dshc::import::load({"settings", text}, reader, errors);
  REQUIRE(codes_of(errors) == "");
  return policy;
}

/// Requires that the tool allows no more of `subjects` than the twin, unless a wider gap says so. Returns how
/// many allowed subjects were compared.
unsigned compare_export(const std::string& tool, Os os, const twin::Policy& expected, const Words& axes,
                        const Words& subjects) {
  const dshc::Values values{{"HOME", "/h"}, {"WORKSPACE", "/h/ws"}, {"TMPDIR", "/t"}};
  const std::string text = expected.text({{"/h/ws", "$WORKSPACE"}, {"/h", "$HOME"}});
  const Loaded loaded(text);
  // Only mxc needs the parameters' values. The other tools' settings are written without them.
  const dshc::EffectivePolicy effective = loaded.effective(os, tool == "mxc" ? values : dshc::Values{});
  dshc::Gaps gaps(effective, dshc::target_named(tool).id);
  const std::string artifact = dshc::target_named(tool).lower({effective}, gaps);
  INFO(tool, " on ", name_of(os), "\n", text, artifact);
  if (std::ranges::any_of(gaps.merged(),
                          [](const dshc::Gap& gap) { return gap.verdict() == dshc::Verdict::kWider; }))
    return 0;
  const dshc::Policy imported = read_back(tool, artifact);
  dshc::Authorizer authorizer(imported, os, values, 0);
  unsigned allowed = 0;
  for (const std::string& name : axes) {
    const Axis axis = name == "read" ? Axis::kRead : name == "write" ? Axis::kWrite : Axis::kConnect;
    for (const std::string& subject : subjects) {
      if (!authorizer.ask(axis, subject).decision.allowed) continue;
      REQUIRE_MESSAGE(expected.allows(name, subject), "only the export allows ", name, " ", subject);
      ++allowed;
    }
  }
  return allowed;
}

TEST_CASE("export then import is never wider than the policy, unless a gap says so") {
  const Words paths = paths_under(export_roots());
  const Words endpoints = sample_endpoints();
  for (const std::string tool : {"srt", "claude", "codex", "mxc"}) {
    unsigned files = 0;
    unsigned hosts = 0;
    for (unsigned seed = 0; seed < rounds(100); ++seed) {
      twin::Dice dice(seed);
      const Os os = seed % 4 == 0 ? Os::kMacos : Os::kLinux;
      twin::Policy policy = dice.policy({"read", "write"}, 5, [&] {
        return dice.one_in(4) ? dice.pick(export_roots())
                              : dice.pattern(export_roots(), {"a", "b", "a", "b", "ab", "*", "**", "a*"}, 2);
      });
      policy.rules.push_back({true, "exec", {"any"}});
      files += compare_export(tool, os, policy, {"read", "write"}, paths);
      policy = dice.policy({"connect"}, 3, [&] { return random_endpoint(dice); });
      policy.rules.insert(policy.rules.end(), {{true, "read", {"any"}}, {true, "exec", {"any"}}});
      hosts += compare_export(tool, os, policy, {"connect"}, endpoints);
    }
    // An export that allowed nothing would never be wider, so enough allowed subjects must have been
    // compared.
    CHECK_MESSAGE(files > 500, tool);
    CHECK_MESSAGE(hosts > 20, tool);
  }
}

std::string random_profile(twin::Dice& dice) {
  const auto filter = [&] {
    const std::string path = dice.pattern({"/srv"}, {"a", "b"}, 2);
    return dice.one_in(4) ? "(regex #\"^" + path + "[^/]*(/|$)\")" : "(subpath \"" + path + "\")";
  };
  std::string text = dice.one_in(2) ? "(version 1)\n(deny default)\n" : "(version 1)\n(allow default)\n";
  for (std::size_t count = 1 + dice.below(5); count > 0; --count) {
    text += dice.one_in(2) ? "(allow " : "(deny ";
    text += dice.pick({"file-read*", "file-read-data", "file*", "file-write*", "file-write-data"}) + " ";
    if (!dice.one_in(8)) {
      const std::string first = filter();
      text += dice.one_in(4) ? "(require-all " + first + " (require-not " + filter() + "))" : first;
    }
    text += ")\n";
  }
  return text;
}

TEST_CASE("an imported Seatbelt profile reads what the evaluator lets it, and writes no more") {
  for (unsigned seed = 0; seed < rounds(300); ++seed) {
    twin::Dice dice(seed);
    const dshc::Source source("profile.sb", random_profile(dice));
    INFO("seed ", seed, "\n", source.text());
    const dshc::sbpl::Evaluator evaluator(dshc::sbpl::read_profile(source, {}));
    const dshc::Policy imported = read_back("sbpl", source.text());
    dshc::Authorizer authorizer(imported, Os::kMacos, {}, 0);
    for (const std::string& path : paths_under({"/srv"})) {
      const bool reads = evaluator.allows({"file-read-data", path});
      const bool writes = evaluator.allows({"file-write-data", path}) ||
                          evaluator.allows({"file-write-create", path}) ||
                          evaluator.allows({"file-write-unlink", path});
      REQUIRE_MESSAGE(authorizer.ask(Axis::kRead, path).decision.allowed == reads, path);
      REQUIRE_MESSAGE(authorizer.ask(Axis::kWrite, path).decision.allowed == (reads && writes), path);
    }
  }
}

}  // namespace
}  // namespace test
