// Runs the commands that each release recorded against today's dshc, as one test case for each. README.md
// describes the records.
#include <doctest/doctest.h>

#include <cstdlib>
#include <filesystem>
#include <set>

#include "tests/compat/fields.hpp"
#include "tests/support/named_case.hpp"
#include "tests/support/same_text.hpp"

#ifdef __linux__
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace test::compat {
namespace {

namespace fs = std::filesystem;

/// Why the kernel or the build lacks `need`, or nothing. dshc is not asked, since a dshc that had lost a
/// feature would then have its own cases skipped.
std::string sandbox_problem([[maybe_unused]] const std::string& need) {
  // The prober is built exactly when `run`, `proxy` and `verify` are.
  if (!fs::exists(binary_path("tests/dshc_prober"))) return "dshc is built without its Linux runtime";
#ifdef __linux__
  if (need == "landlock" && syscall(SYS_landlock_create_ruleset, nullptr, 0, 1) < 3)
    return "this kernel lacks Landlock ABI 3";
  if (need == "fuse" && access("/dev/fuse", R_OK | W_OK) != 0) return "/dev/fuse cannot be opened";
  if (need == "bwrap") {
    static const Result trial =
        run_unrecorded({"bwrap", "--unshare-user", "--disable-userns", "--unshare-net", "--unshare-pid",
                        "--ro-bind", "/", "/", "--proc", "/proc", "true"});
    if (trial.status != 0) return "bwrap 0.8 or later does not work here: " + trial.err;
  }
#endif
  return "";
}

/// Whether this machine has `need`, which is a part of the Linux sandbox or else a program.
bool is_met(const std::string& need, const Launch& launch) {
  if (std::set<std::string>{"runtime", "landlock", "bwrap", "fuse"}.contains(need))
    return available(sandbox_problem(need));
  // installed() would not look where `./dev` puts PowerShell.
  const bool found = run_unrecorded({"sh", "-c", "command -v \"$0\"", need}, launch).status == 0;
  return available(found ? "" : need + " is not installed");
}

/// Copies a release's files to the workspace, and puts today's dshc first on PATH. freeze.py does the same.
Launch stage(const Scratch& scratch, const fs::path& release) {
  Launch launch = scratch.launch();
  fs::copy(release / "files", launch.directory, fs::copy_options::recursive);
  scratch.link("bin/dshc", binary_path("dshc"));
  const char* own = std::getenv("PATH");
  launch.environment["PATH"] = scratch / "bin:/usr/local/bin:/usr/bin:/bin:" + binary_path("tools/bin") +
                               (own != nullptr ? std::string(":") + own : "");
  launch.environment["COMPAT"] = source_path("tests/compat");
  return launch;
}

/// Makes a line of each `[axis, subject, allowed]`.
std::string decision_lines(const json& answers) {
  std::string lines;
  for (const json& answer : answers) lines += answer.dump() + "\n";
  return lines;
}

void check_answers(const json& frozen, const std::string& out) {
  json today = json::array();
  // A field that is missing reads as null, and so shows in the diff.
  for (json& answer : documents_in(out))
    today.push_back({answer["axis"], answer["subject"], answer["allowed"]});
  check_same_text(decision_lines(frozen), decision_lines(today), "the list of decisions");
}

/// Whether `verify` set self-test results aside, as it must once the artifact that they tried has changed.
bool is_set_aside(const json& report) {
  return report.at("verdict") == "inconclusive" && has(report.at("reasons").dump(), "another version");
}

void check_outcome(const json& record, const Result& result) {
  int wanted_status = record.at("status");
  if (record.contains("verdict")) {
    const json report = json::parse(result.out, nullptr, false);
    REQUIRE_MESSAGE(report.contains("verdict"), "wanted a report with a verdict");
    if (is_set_aside(report)) {
      wanted_status = 1;
    } else {
      CHECK(report.at("verdict").dump() == record.at("verdict").dump());
    }
  }
  REQUIRE(result.status == wanted_status);

  for (const std::string& word : record.value("has", Words{})) CHECK(has(result.out, word));
  if (record.contains("text")) check_same_text(record.at("text"), result.out, "standard output");
  if (record.contains("answers")) check_answers(record.at("answers"), result.out);
  for (const std::string& name : record.value("schema", Words{}))
    check_schema(name, documents_in(result.out));
  if (record.contains("json")) {
    for (const std::string& loss :
         lost_fields(record.at("json"), documents_in(result.out), record.at("same")))
      FAIL_CHECK(loss);
  }
}

void replay(const fs::path& release, const json& record) {
  const Scratch scratch;
  const Launch launch = stage(scratch, release);
  for (const std::string& need : record.value("needs", Words{})) {
    if (!is_met(need, launch)) return;
  }
  check_outcome(record, run({"bash", "-e", "-o", "pipefail", "-c", record.at("command")}, launch));
}

void register_release(const fs::path& release) {
  const std::string version = release.filename();
  try {
    const json records = documents_in(read_file(release / "record.jsonl"));
    if (records.empty()) throw std::runtime_error("record.jsonl holds no case");
    for (const json& record : records) {
      register_case(version + ": " + record.at("command").get<std::string>(),
                    [release, record] { replay(release, record); });
    }
  } catch (const std::exception& error) {
    register_case(version + ": the record can be read",
                  [problem = std::string(error.what())] { FAIL(problem); });
  }
}

/// Every folder beside this file is a release. The first is named, so that losing it fails.
bool register_releases() {
  const fs::path suite = source_path("tests/compat");
  std::set<fs::path> releases{suite / "0.1.0"};
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(suite, missing)) {
    if (entry.is_directory()) releases.insert(entry.path());
  }
  for (const fs::path& release : releases) register_release(release);
  return true;
}

[[maybe_unused]] const bool kReleasesAreRegistered = register_releases();

}  // namespace
}  // namespace test::compat
