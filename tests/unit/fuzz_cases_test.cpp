#include <doctest/doctest.h>

#include <filesystem>

#include "tests/fuzz/targets.hpp"
#include "tests/support/scratch.hpp"

namespace test {
namespace {

TEST_CASE("every input that is kept for the fuzzers breaks no promise") {
  for (const auto& [name, target] : fuzz::targets()) {
    const std::string folder = source_path("tests/fuzz/cases/" + name);
    unsigned cases = 0;
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
      INFO(file.path().string());
      const fuzz::Target replay = target;
      CHECK_NOTHROW(replay(read_file(file.path())));
      ++cases;
    }
    CHECK_MESSAGE(cases > 0, folder, " is empty");
  }
}

}  // namespace
}  // namespace test
