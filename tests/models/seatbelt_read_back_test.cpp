// dshc reads the profiles that it writes, and finds that they allow the files that their policies do.
#include <doctest/doctest.h>

#include <filesystem>

#include "compiler/import/import.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"
#include "tests/models/lowered.hpp"
#include "tests/models/modelled_profile.hpp"
#include "tests/property/generators.hpp"

namespace test {
namespace {

using namespace dshc;

/// What a profile may allow on a path axis although its policy does not.
Words baseline_of(const std::string& axis) {
  // These directories can only be listed, but to a policy `allow exec any` covers whatever can be read.
  if (axis == "read" || axis == "exec") return {"/", "/dev"};
  return axis == "socket" ? Words{"/private/var/run/mDNSResponder", "$TMPDIR"} : Words{};
}

/// Requires that the profile of `loaded`, read back, allows exactly the policy's paths and the baseline when
/// the parameters have `values`. The profile is compiled with `compiled_in`.
void require_same_files(const Loaded& loaded, const Values& compiled_in, const Values& values) {
  const Lowered lowered(loaded.effective(Os::kMacos, compiled_in), "seatbelt");
  INFO(loaded.policy().source().text(), lowered.artifact);
  Diagnostics errors;
  const Policy imported = import::load({"policy.sb", lowered.artifact}, import::Tool::kSbpl, errors);
  REQUIRE_MESSAGE(errors.empty(), (errors.empty() ? "" : errors.front().message));
  const EffectivePolicy read_back(std::make_shared<const BoundPolicy>(imported, Os::kMacos, values), 0);
  const EffectivePolicy original = loaded.effective(Os::kMacos, values);
  for (const Axis axis : kPathAxes) {
    INFO(name_of(axis));
    Set gained = read_back.allowed(axis) - original.allowed(axis);
    for (const std::string& path : baseline_of(name_of(axis)))
      gained = gained - Set::exactly(path, original.bound().folding());
    if (axis == Axis::kSocket)
      gained = gained - Set::beneath(values.at("TMPDIR"), original.bound().folding());
    REQUIRE(find_witness(gained).value_or("") == "");
    if (!lowered.gaps.contains("approximate-pattern"))
      REQUIRE(find_witness(original.allowed(axis) - read_back.allowed(axis)).value_or("") == "");
  }
}

TEST_CASE("the profile of each golden policy is read back with the same files") {
  for (const std::string& policy : golden_policies(Os::kMacos)) {
    const Loaded loaded(policy);
    for (const Values& compiled_in : {Values{}, mac_values()})
      require_same_files(loaded, compiled_in, mac_values());
  }
}

TEST_CASE("the profile of the preset with each module is read back with the same files") {
  for (const std::string module :
       {"agents/claude-code", "agents/codex", "agents/gemini", "agents/opencode", "keychain", "tools/ssh"})
    require_same_files(
        Loaded("use \"preset/coding-agent\"\nuse \"std/" + module + "\"\nallow connect \"*:443\"\n"), {},
        mac_values());
}

TEST_CASE("the profile of a random policy is read back with the same files") {
  const Values values{{"HOME", "/h"}, {"WORKSPACE", "/w"}, {"TMPDIR", "/t"}};
  for (unsigned seed = 0; seed < rounds(300); ++seed) {
    twin::Dice dice(seed);
    const twin::Policy policy = dice.policy(path_axes(), 6, [&] {
      const std::string pattern = random_path_pattern(dice);
      return pattern == "any" ? pattern : dice.pick({"/s", "/h", "/w"}) + pattern;
    });
    INFO("seed ", seed);
    // Such a deny cannot stay a deny, since it covers the baseline. The reader then has to guess whether one
    // parameter's directory lies in another's.
    const bool needs_values = std::ranges::any_of(policy.rules, [](const twin::Rule& rule) {
      return !rule.allows && std::ranges::count(rule.items, "any") != 0 && !rule.excepts.empty();
    });
    require_same_files(Loaded(policy.text({{"/h", "~"}, {"/w", "$WORKSPACE"}})),
                       seed % 2 == 0 || needs_values ? values : Values{}, values);
  }
}

/// Runs `dshc diff` on the policy of a golden case and the profile that its file `expectation` holds, with
/// the mode and values that the profile was compiled with.
json golden_diff(const std::filesystem::path& expectation) {
  const std::string text = read_file(expectation);
  const std::string compile = "$ dshc compile policy.dsh --target seatbelt";
  REQUIRE(text.starts_with(compile));
  std::string options = text.substr(compile.size(), text.find('\n') - compile.size());
  options = options.substr(0, options.find("--proxy-port"));
  const Loaded loaded(read_file(expectation.parent_path() / "policy.dsh"));
  if (!has(options, "--mode")) options += " --mode " + loaded.effective(Os::kMacos).mode().name;
  const Scratch scratch;
  scratch.write("ws/policy.dsh", read_file(expectation.parent_path() / "policy.dsh"));
  scratch.write("ws/policy.sb", text.substr(text.find("; Made by dshc.")));
  const Result result =
      run({"sh", "-c", "\"$0\" diff policy.dsh policy.sb --format json" + options, binary_path("dshc")},
          scratch.launch());
  REQUIRE_MESSAGE(result.status <= 1, result.err);
  return json::parse(result.out);
}

TEST_CASE("diff finds only the baseline among the files of a golden profile and its policy") {
  unsigned compared = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(source_path("golden/compile"))) {
    if (!entry.path().filename().string().starts_with("seatbelt") || entry.path().extension() != ".ok")
      continue;
    INFO(entry.path().string());
    const json difference = golden_diff(entry.path());
    const auto is_of_files = [](const json& change) {
      return std::ranges::count(path_axes(), change["axis"].get<std::string>()) != 0;
    };
    for (const json& change : difference["gained"]) {
      if (is_of_files(change))
        CHECK_MESSAGE(
            std::ranges::count(baseline_of(change["axis"]), change["witness"].get<std::string>()) == 1,
            change.dump());
    }
    const bool may_lose = has(read_file(entry.path()), "; Gap: approximate-pattern");
    for (const json& change : difference["lost"])
      CHECK_MESSAGE((may_lose || !is_of_files(change)), change.dump());
    ++compared;
  }
  CHECK(compared > 20);
}

TEST_CASE("a run of ports is read back as a range") {
  const Scratch scratch;
  const std::string policy =
      kBase + std::string("allow connect \"*:1-500\", \"udp://*:53\"\nallow listen \"*:1-65000\"\n");
  scratch.write("policy.sb", scratch.dshc("compile", policy, {"-t", "seatbelt"}).out);
  CHECK(has(run({binary_path("dshc"), "import", "../policy.sb"}, scratch.launch()).out, "\"*:1-500\""));
  const Result result = scratch.dshc("diff", policy, {"../policy.sb", "--format", "json"});
  const json difference = json::parse(result.out);
  for (const char* side : {"gained", "lost"}) {
    for (const json& change : difference[side])
      CHECK_MESSAGE((change["axis"] != "connect" && change["axis"] != "listen"), change.dump());
  }
}

TEST_CASE("diff notices a profile that was edited to allow more") {
  const Scratch scratch;
  std::string profile =
      scratch.dshc("compile", read_file(source_path("docs/examples/agent.dsh")), {"-t", "seatbelt"}).out;
  const std::string protection = "(workspace \"/.mcp.json\")";
  scratch.write("policy.sb", profile.erase(profile.find(protection), protection.size()));
  const Result result = run({binary_path("dshc"), "diff", "../policy.dsh", "../policy.sb"}, scratch.launch());
  CHECK(result.status == 1);
  CHECK(has(result.out, "$WORKSPACE/.mcp.json"));
}

}  // namespace
}  // namespace test
