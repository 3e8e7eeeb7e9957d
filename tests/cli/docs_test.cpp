// The policies, commands, links and schemas of the documentation.
#include <doctest/doctest.h>

#include <filesystem>
#include <sstream>

#include "tests/support/same_text.hpp"
#include "tests/support/scratch.hpp"

namespace test {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> files_in(const std::string& folder, const std::string& extension) {
  std::vector<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(source_path(folder))) {
    if (entry.is_regular_file() && (extension.empty() || entry.path().extension() == extension))
      files.push_back(entry.path());
  }
  return files;
}

std::vector<fs::path> pages() {
  std::vector<fs::path> all = files_in("docs", ".md");
  for (const char* page : {"README.md", "CONTRIBUTING.md", "SECURITY.md", "golden/README.md"})
    all.emplace_back(source_path(page));
  return all;
}

/// Each part of `text` that follows an `open`, up to the next `close`.
Words between(const std::string& text, const std::string& open, const std::string& close) {
  Words parts;
  for (std::size_t at = 0; (at = text.find(open, at)) != std::string::npos;) {
    at += open.size();
    parts.push_back(text.substr(at, text.find(close, at) - at));
  }
  return parts;
}

TEST_CASE("every policy in the docs passes check --strict") {
  unsigned policies = 0;
  for (const fs::path& page : pages()) {
    for (const std::string& policy : between(read_file(page), "```dsh\n", "```")) {
      const Result result = Scratch().dshc("check", policy, {"--strict"});
      CHECK_MESSAGE(result.status == 0, "the policy is in ", page.string());
      ++policies;
    }
  }
  CHECK(policies >= 5);
}

TEST_CASE("every command in the docs succeeds, and prints what they show") {
  if (!installed("git")) return;
  const Scratch scratch;
  Launch launch = scratch.launch();
  launch.environment["PATH"] = binary_path(":/usr/bin:/bin");
  fs::create_directories(scratch / "ws/docs");
  fs::copy(source_path("docs/examples"), scratch / "ws/docs/examples");
  scratch.write("ws/dshc.yaml",
                between(read_file(source_path("docs/compiling.md")), "```yaml\n# dshc.yaml", "```").at(0));
  scratch.write("ws/policy.dsh", between(read_file(source_path("README.md")), "```dsh\n", "```").at(0));
  REQUIRE(
      run({"sh", "-c",
           "git init -q && git add -A && git -c user.name=t -c user.email=t@example.com commit -qm first"},
          launch)
          .status == 0);
  const std::string targets = dshc({"targets"}).out;
  const bool sandboxes_work = has(targets, "works here: yes\n") && has(targets, "works here: yes, at ABI 11");
  unsigned commands = 0;
  for (const fs::path& page : pages()) {
    for (const std::string& block : between(read_file(page), "```console", "```")) {
      for (const std::string& step : between(block + "$ ", "\n$ ", "\n$ ")) {
        if (step.empty()) continue;
        const std::size_t end = std::min(step.find('\n'), step.size());
        const bool confines = step.starts_with("dshc run") || step.starts_with("dshc verify") ||
                              step.starts_with("dshc learn") || step.starts_with("sh sandbox.sh") ||
                              has(step, "harness.py");
        if (confines && !available(sandboxes_work ? "" : "bwrap or Landlock ABI 11 does not work here"))
          continue;
        const Result result = run({"sh", "-c", step.substr(0, end)}, launch);
        INFO(page.string(), ": ", step.substr(0, end));
        CHECK(result.status == 0);
        if (end < step.size()) check_same_text(step.substr(end + 1) + "\n", result.out, "the output");
        ++commands;
      }
    }
  }
  CHECK(commands >= 25);
}

TEST_CASE("links in the docs lead somewhere") {
  for (const fs::path& page : pages()) {
    for (const std::string& link : between(read_file(page), "](", ")")) {
      CHECK_MESSAGE(fs::exists(page.parent_path() / link.substr(0, link.find('#'))), page.string(), ": ",
                    link);
    }
  }
}

TEST_CASE("the reference page is what the catalogue generates") {
  INFO("if the change is intended, run `./dev golden`");
  check_same_text(read_file(source_path("docs/checks.md")), dshc({"checks", "--format", "markdown"}).out,
                  "docs/checks.md");
}

TEST_CASE("every JSON document in the golden cases fits its schema, and every schema has one") {
  json documents;
  for (const fs::path& file : files_in("golden", "")) {
    std::istringstream output(
        between(read_file(file) + "--- stdout\n", "--- stdout\n", "--- stdout\n").at(0));
    for (json document; (output >> std::ws).peek() == '{' && output >> document;) {
      std::string format = document.value("format", "");
      if (format == "dshc.landlock-portable/1") format = "dshc.landlock/1";
      if (!format.empty()) documents[format].push_back(document);
      if (file.parent_path().filename() == "exports") documents["dshc.tool-settings/1"].push_back(document);
    }
  }
  // No golden case gives a document for these schemas, because their documents hold times, need a real
  // sandbox or repository, or have no `format` key. The tests that make such documents check them.
  const Words elsewhere{"audit", "escalation", "windows-journal", "arguments", "landlockconfig", "project",
                        "sarif", "gate",       "status",          "learn"};
  CHECK(documents.size() + elsewhere.size() == files_in("docs/schemas", ".json").size());
  for (const fs::path& schema : files_in("docs/schemas", ".json")) {
    const std::string name = schema.stem().string();
    if (std::ranges::count(elsewhere, name) == 0) check_schema(name, documents.at("dshc." + name + "/1"));
  }
}

}  // namespace
}  // namespace test
