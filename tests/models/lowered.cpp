#include "tests/models/lowered.hpp"

#include <doctest/doctest.h>

#include <filesystem>

#include "compiler/sets/solver.hpp"
#include "tests/support/scratch.hpp"

namespace test {
namespace {

std::string powershell_path() {
  const char* own = std::getenv("PATH");
  return (own != nullptr ? own : "/usr/bin") + (":" + binary_path("tools/bin"));
}

}  // namespace

bool powershell_is_here() {
  return available(run({"sh", "-c", "command -v pwsh"}, {"", "", {{"PATH", powershell_path()}}}).status == 0
                       ? ""
                       : "PowerShell is not installed");
}

Result powershell(const Scratch& scratch, const std::string& script, const Words& arguments) {
  Launch launch = scratch.launch();
  launch.environment.insert({{"PATH", powershell_path()},
                             {"POWERSHELL_TELEMETRY_OPTOUT", "1"},
                             {"POWERSHELL_UPDATECHECK", "Off"},
                             {"LANG", "C.UTF-8"},
                             {"NO_COLOR", "1"}});
  const std::string path = script.starts_with('/') ? script : source_path("tests/models/" + script);
  return run(Words{"pwsh", "-NoProfile", "-NonInteractive", "-File", path} + arguments, launch);
}

using namespace dshc;

std::vector<std::string> golden_policies(Os os) {
  std::set<std::string> texts;
  for (const auto& entry : std::filesystem::directory_iterator(source_path("golden/compile"))) {
    const Loaded loaded(read_file(entry.path() / "policy.dsh"));
    if (loaded.policy().holds_on(os) && !loaded.effective(os).mode().unconfined)
      texts.insert(loaded.policy().source().text());
  }
  REQUIRE_FALSE(texts.empty());
  return {texts.begin(), texts.end()};
}

std::set<std::string> paths_around(const EffectivePolicy& effective) {
  std::set<std::string> paths;
  for (const Axis axis : kPathAxes) {
    effective.allowed(axis).for_each_pattern([&](const Pattern& pattern, bool /*adds*/) {
      const std::string path = find_witness(Set(pattern)).value();
      if (components_of(path).size() > 1)
        paths.insert({path, path + "x", path + "/x", std::string(parent_of(path)) + "/x"});
    });
  }
  return paths;
}

}  // namespace test
