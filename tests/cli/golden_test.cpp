// Runs the cases under golden/; golden/README.md describes them.
#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <set>

#include "compiler/policy/catalogue.hpp"
#include "tests/support/scratch.hpp"

namespace test {
namespace {

namespace fs = std::filesystem;

/// Expectations are named NAME.ok, NAME.refused or NAME.failed, for the statuses 0, 1 and 2.
std::optional<int> status_named_by(const fs::path& file) {
  const std::map<std::string, int> statuses{{".ok", 0}, {".refused", 1}, {".failed", 2}};
  const auto found = statuses.find(file.extension().string());
  return found == statuses.end() ? std::nullopt : std::optional(found->second);
}

std::set<fs::path> expectations() {
  std::set<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(source_path("golden"))) {
    if (status_named_by(entry.path())) files.insert(entry.path());
  }
  return files;
}

/// Runs the command on a copy of its case, as an ordinary user, for whom permissions count.
Result run_case(const fs::path& folder, const std::string& command) {
  const Scratch scratch;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.is_regular_file() && !status_named_by(entry.path()) && entry.path().filename() != "tree.txt")
      fs::copy(entry.path(), scratch.root());
  }
  std::string tree;
  for (const fs::path& file : {fs::path(source_path("golden/tree.txt")), folder / "tree.txt"}) {
    std::istringstream lines(fs::exists(file) ? read_file(file) : "");
    for (std::string line; std::getline(lines, line);)
      tree += line.empty() || line.starts_with('#') ? "" : "root/" + line + "\n";
  }
  scratch.plant(tree);
  const std::string binary = scratch.install("dshc");
  scratch.give_to(users().back());
  Result result = run(
      {"sh", "-c", command},
      {scratch.root(), "", {{"PATH", scratch / "bin:/usr/bin:/bin"}, {"HOME", "/home/u"}}, users().back()});
  for (std::string* text : {&result.out, &result.err}) {
    for (std::size_t at = 0; (at = text->find(scratch.root())) != std::string::npos;)
      text->replace(at, scratch.root().size(), "/CASE");
  }
  return result;
}

TEST_CASE("golden cases") {
  const bool update = std::getenv("DSHC_UPDATE_GOLDEN") != nullptr;
  for (const fs::path& file : expectations()) {
    const std::string expected = read_file(file);
    const std::string heading = expected.substr(0, expected.find('\n'));
    INFO(file.string());
    REQUIRE(heading.starts_with("$ "));
    const Result result = run_case(file.parent_path(), heading.substr(2));
    // An update never changes a status: that takes renaming the file.
    const bool as_named = result.status == status_named_by(file);
    CHECK_MESSAGE(as_named, "status ", result.status, " is not what the file's name says\n", result.out,
                  result.err);
    const std::string actual = heading + "\n--- stderr\n" + result.err + "--- stdout\n" + result.out;
    if (update && as_named) {
      std::ofstream(file, std::ios::binary) << actual;
    } else {
      CHECK_MESSAGE((actual == expected), "the output differs; run `./dev golden` and read `git diff`");
    }
  }
}

TEST_CASE("golden cases cover every code, and every target for each policy") {
  // The gaps of a private network and of the live view arise only in a real launch.
  std::string all = read_file(source_path("tests/kernel/network.py")) +
                    read_file(source_path("tests/kernel/live_test.cpp"));
  std::map<fs::path, std::set<std::string>> compiled;
  for (const fs::path& file : expectations()) {
    all += read_file(file);
    if (file.parent_path().parent_path().filename() == "compile")
      compiled[file.parent_path()].insert(file.stem().string());
  }
  for (const dshc::Code& code : dshc::catalogue()) {
    const std::string name(code.name);
    CHECK_MESSAGE((has(all, "[" + name + "]") || has(all, "\"code\":\"" + name + "\"")), name);
  }
  CHECK(compiled.size() >= 25);
  for (const auto& each : compiled) {
    for (const char* target : {"seatbelt", "landlock", "bwrap", "windows"})
      CHECK_MESSAGE(each.second.contains(target), each.first.string());
  }
}

}  // namespace
}  // namespace test
