// Runs the cases under golden/; golden/README.md describes them.
#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "compiler/policy/catalogue.hpp"
#include "grammar/support/text.hpp"
#include "tests/support/named_case.hpp"
#include "tests/support/same_text.hpp"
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

/// Runs `command` in a copy of the case's folder. It runs as an ordinary user, because root would ignore file
/// permissions. In the output, the path of the copy is replaced by /CASE.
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
  // A failure prints the diff, so printing the whole output as well would only bury it.
  Result result = run_unrecorded(
      {"sh", "-c", command},
      {scratch.root(), "", {{"PATH", scratch / "bin:/usr/bin:/bin"}, {"HOME", "/home/u"}}, users().back()});
  for (std::string* text : {&result.out, &result.err}) *text = dshc::replaced(*text, scratch.root(), "/CASE");
  return result;
}

/// Runs the command on the first line of `file`, and compares its status and output with what the file says.
/// With DSHC_UPDATE_GOLDEN set, it writes the output to the file instead of comparing.
void check_golden(const fs::path& file) {
  const std::string expected = read_file(file);
  const std::string heading = expected.substr(0, expected.find('\n'));
  REQUIRE_MESSAGE(heading.starts_with("$ "), file.string(), " must start with `$ ` and a command");
  const Result result = run_case(file.parent_path(), heading.substr(2));
  const int wanted_status = status_named_by(file).value();
  CHECK_MESSAGE(result.status == wanted_status, "the ending of ", file.string(), " states the status of\n",
                heading);
  const std::string actual = heading + "\n--- stderr\n" + result.err + "--- stdout\n" + result.out;
  // An update never accepts another status, so that a refusal cannot become a success unnoticed.
  if (std::getenv("DSHC_UPDATE_GOLDEN") != nullptr && result.status == wanted_status) {
    std::ofstream(file, std::ios::binary) << actual;
    return;
  }
  INFO("if the change is intended, run `./dev golden`");
  check_same_text(expected, actual, file.string());
}

/// Registers golden/compile/agent/seatbelt.ok as the case `golden compile/agent/seatbelt`, and so on. Files
/// that differ only in their ending keep the ending in their names.
bool register_golden_cases() noexcept {
  try {
    const std::set<fs::path> files = expectations();
    std::map<fs::path, unsigned> uses_of_stem;
    for (const fs::path& file : files) ++uses_of_stem[file.parent_path() / file.stem()];
    for (const fs::path& file : files) {
      const fs::path stem = file.parent_path() / file.stem();
      const fs::path name = (uses_of_stem[stem] == 1 ? stem : file).lexically_relative(source_path("golden"));
      register_case("golden " + name.string(), [file] { check_golden(file); });
    }
    return !files.empty();
  } catch (const std::exception&) {
    // No test can fail before main() starts. The case below fails instead.
    return false;
  }
}

const bool kGoldenCasesRegistered = register_golden_cases();

TEST_CASE("golden files are found") {
  CHECK_MESSAGE(kGoldenCasesRegistered, source_path("golden"), " cannot be read, or holds no golden file");
}

TEST_CASE("the golden cases cover every code, and every target for each policy") {
  // Some codes, about the private network, `run --live`, `run` on macOS and programs' settings, are raised
  // only when a sandbox really starts, and one needs a special file system. No golden case can show those, so
  // the tests that expect them count too.
  std::string all = read_file(source_path("tests/kernel/network.py")) +
                    read_file(source_path("tests/kernel/transparent.py")) +
                    read_file(source_path("tests/kernel/live_test.cpp")) +
                    read_file(source_path("tests/kernel/mounts_test.cpp")) +
                    read_file(source_path("tests/kernel/macos.py")) +
                    read_file(source_path("tests/driver/settings_test.cpp"));
  std::map<fs::path, std::set<std::string>> compiled;
  for (const fs::path& file : expectations()) {
    all += read_file(file);
    if (file.parent_path().parent_path().filename() == "compile")
      compiled[file.parent_path()].insert(file.stem().string());
  }
  for (const dshc::CodeInfo& code : dshc::catalogue()) {
    const std::string name(code.name);
    CHECK_MESSAGE((has(all, "[" + name + "]") || has(all, "\"code\":\"" + name + "\"")),
                  "no golden case raises the code ", name);
  }
  CHECK(compiled.size() >= 25);
  for (const auto& each : compiled) {
    for (const char* target : {"seatbelt", "landlock", "bwrap", "windows"})
      CHECK_MESSAGE(each.second.contains(target), each.first.string(), " has no golden file for ", target);
  }
}

}  // namespace
}  // namespace test
