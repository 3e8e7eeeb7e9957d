// `check --format sarif`, against the standard's own schema and what GitHub documents for code scanning.
#include <doctest/doctest.h>

#include <filesystem>
#include <regex>
#include <set>

#include "compiler/policy/catalogue.hpp"
#include "tests/support/scratch.hpp"

namespace test {
namespace {

json sarif_run(const Launch& launch, const Words& paths) {
  return json::parse(dshc(Words{"check", "--format", "sarif", "-t", "landlock"} + paths, launch).out);
}

TEST_CASE("the SARIF of every code's example fits the official schema, and has only URIs that GitHub takes") {
  const std::string schema = source_path("build/sarif/schema.json");
  if (!available(std::filesystem::exists(schema) ? "" : "the SARIF schema is missing; ./dev test fetches it"))
    return;
  const Scratch scratch;
  const Launch launch = scratch.launch();
  std::filesystem::copy(source_path("golden/codes"), scratch / "ws",
                        std::filesystem::copy_options::recursive);
  scratch.plant("ws/.git/");
  scratch.write("ws/a:b c.dsh", "use \"std/system\"\nallow read \"~/.aws\"");
  const json log = sarif_run(launch, {".", "missing.dsh"});
  check_schema(schema, json::array({log}));
  check_schema("sarif", json::array({log}));
  CHECK(log["runs"][0]["tool"]["driver"]["rules"].size() > 30);
  const std::string text = log.dump();
  CHECK_FALSE(std::regex_search(text, std::regex(R"("uri":"(/|\.|[^"/]*:))")));
  CHECK(has(text, "\"uri\":\"a%3Ab%20c.dsh\""));
}

TEST_CASE("no rule's name or description is longer than GitHub takes") {
  for (const dshc::CodeInfo& code : dshc::catalogue()) {
    CHECK(code.name.size() <= 255);
    CHECK(code.summary.size() <= 1000);
    CHECK(code.explanation.size() <= 1000);
  }
}

TEST_CASE("a finding keeps its file and fingerprint, wherever dshc runs and however lines move") {
  const Scratch scratch;
  Launch launch = scratch.launch();
  scratch.plant("ws/.git/");
  const std::string policy =
      "use \"std/system\"\nallow read \"~/.aws\"\nallow write, socket, connect, listen, env none\n";
  const auto identities = [&](const std::string& path) {
    std::set<std::pair<std::string, std::string>> found;
    const json log = sarif_run(launch, {path});
    for (const json& result : log["runs"][0]["results"]) {
      CHECK(found
                .emplace(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
                         result["partialFingerprints"]["primaryLocationLineHash"])
                .second);
    }
    return found;
  };
  scratch.write("ws/team/policy.dsh", policy);
  const auto from_top = identities("team/policy.dsh");
  REQUIRE_FALSE(from_top.empty());
  CHECK(from_top.begin()->first == "team/policy.dsh");
  launch.directory += "/team";
  scratch.write("ws/team/policy.dsh",
                "use \"std/system\"\n# A comment.\n" + policy.substr(policy.find('\n')));
  CHECK(identities("policy.dsh") == from_top);
  CHECK(identities(scratch / "ws/team/policy.dsh") == from_top);
}

}  // namespace
}  // namespace test
