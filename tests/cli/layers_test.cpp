// The lint that keeps the architecture's layers apart, .ci/layers, tried on lines that it must refuse.
#include <doctest/doctest.h>

#include "tests/support/scratch.hpp"

namespace test {
namespace {

/// Runs the lint on a tree that has every folder, and one file with `line` in it.
Result lint(const std::string& file, const std::string& line) {
  const Scratch scratch;
  scratch.plant("grammar/\ncompiler/\ntargets/\nruntime/events/\nruntime/launch/\ndriver/\ncli/\n");
  scratch.write(file, line + "\n");
  return run({"bash", source_path(".ci/layers")}, {scratch.root()});
}

TEST_CASE("the layers lint refuses each kind of breach, and names the line") {
  const std::vector<std::pair<std::string, std::string>> breaches{
      {"compiler/a.cpp", "#include \"driver/context.hpp\""},
      {"compiler/a.cpp", "#include <unistd.h>"},
      {"cli/a.hpp", "#include <filesystem>"},
      {"driver/a.cpp", "auto home = std::getenv(\"HOME\");"},
      {"driver/a.cpp", "std::exit(1);"},
      {"driver/a.cpp", "#include \"runtime/platform/console.hpp\""},
      {"runtime/launch/a.cpp", "#include \"runtime/linux/job.hpp\""},
      {"targets/a.cpp", "#ifdef __APPLE__"},
      {"cli/a.cpp", "#include \"targets/lowering.hpp\""},
      {"cli/a.cpp", "check_policy(policy, {}, findings);"},
      {"cli/a.cpp", "context.runtime->backends();"},
      {"runtime/linux/a.cpp", "  static std::map<int, int> cache;"},
      {"grammar/a.cpp", "thread_local int count = 0;"},
      {"compiler/a.cpp", "throw std::logic_error(\"a fault\");"},
      {"compiler/a.cpp", "throw BadItem{};"},
      {"compiler/a.cpp", "  static std::function<void()> hook;"},
      {"compiler/a.cpp", "  static const char* name = nullptr;"},
      {"compiler/a.cpp", "  static std::vector<int> numbers(3);"},
      {"driver/a.cpp", "fmt::print(\"done\");"},
      {"driver/a.cpp", "exit(1);"},
      {"compiler/a.cpp", "const auto* found = std::ranges::find(names, name);"},
      {"compiler/a.cpp", "const bool near = true;"},
  };
  for (const auto& [file, line] : breaches) {
    const Result result = lint(file, line);
    CHECK(result.status == 1);
    CHECK(has(result.err, file + ":1:" + line));
  }
}

TEST_CASE("the layers lint passes what the architecture allows, and fails on a tree that it cannot search") {
  CHECK(lint("runtime/linux/a.cpp", "#include <unistd.h>").status == 0);
  CHECK(lint("compiler/a.cpp", "  static const std::vector<int> numbers{1};").status == 0);
  CHECK(lint("compiler/a.cpp", "// std::getenv is not used here.").status == 0);
  CHECK(lint("compiler/a.cpp", "struct BadItem : Error {};\nthrow BadItem{};").status == 0);
  const Scratch empty;
  CHECK(run({"bash", source_path(".ci/layers")}, {empty.root()}).status == 1);
}

}  // namespace
}  // namespace test
