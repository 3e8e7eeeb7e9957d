#include "tests/support/scratch.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <doctest/doctest.h>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "grammar/support/text.hpp"

namespace test {

namespace fs = std::filesystem;

std::string read_file(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

// The directory is made in /tmp and not in TMPDIR, because another user may be unable to enter TMPDIR, and
// its path can be too long for the name of a socket.
Scratch::Scratch() : root_((fs::canonical("/tmp") / "dshc-test-XXXXXX").string()) {
  if (mkdtemp(root_.data()) == nullptr || chmod(root_.c_str(), 0755) != 0)
    throw std::runtime_error("no scratch directory");
  umask(022);
}

// NOLINTNEXTLINE(bugprone-exception-escape): if chmod cannot even be started, the test run should end
Scratch::~Scratch() {
  std::error_code error;
  if (fs::remove_all(root_, error); !error) return;
  run_unrecorded({"chmod", "-R", "u+rwx", root_});
  fs::remove_all(root_, error);
}

void Scratch::write(const std::string& path, const std::string& text) const {
  fs::create_directories(fs::path(*this / path).parent_path());
  if (!(std::ofstream(*this / path, std::ios::binary) << text))
    throw std::runtime_error("cannot write " + path);
}

void Scratch::link(const std::string& path, const std::string& target) const {
  fs::create_directories(fs::path(*this / path).parent_path());
  fs::create_symlink(target, *this / path);
}

void Scratch::plant(const std::string& tree) const {
  std::istringstream lines(tree);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t arrow = line.find(" -> ");
    if (line.empty() || line.starts_with("# ")) continue;
    if (arrow != std::string::npos) {
      link(line.substr(0, arrow), line.substr(arrow + 4));
    } else if (line.ends_with('/')) {
      fs::create_directories(*this / line);
    } else if (line.ends_with('=')) {
      line.pop_back();
      fs::create_directories(fs::path(*this / line).parent_path());
      if (mknod((*this / line).c_str(), S_IFSOCK | 0600, 0) != 0)
        throw std::runtime_error("cannot make " + line);
    } else {
      write(line, line + "\n");
    }
  }
}

std::string Scratch::install(const std::string& built) const {
  std::string path = *this / ("bin/" + fs::path(built).filename().string());
  fs::create_directories(*this / "bin");
  fs::copy_file(binary_path(built), path, fs::copy_options::skip_existing);
  fs::permissions(path, fs::perms(0755));
  return path;
}

void Scratch::give_to(std::optional<unsigned> user) const {
  if (!user) return;
  bool done = lchown(root_.c_str(), *user, *user) == 0;
  for (const auto& entry : fs::recursive_directory_iterator(root_))
    done &= lchown(entry.path().c_str(), *user, *user) == 0;
  if (!done) throw std::runtime_error("cannot hand over " + root_);
}

Launch Scratch::launch(std::optional<unsigned> user) const {
  plant("ws/\nhome/\ntmp/");
  return {*this / "ws", "", {{"HOME", *this / "home"}, {"TMPDIR", *this / "tmp"}}, user};
}

Result Scratch::dshc(const std::string& command, const std::string& policy, const Words& arguments) const {
  write("policy.dsh", policy);
  return test::dshc(Words{command, "../policy.dsh"} + arguments, launch());
}

void check_schema(const std::string& name, const json& documents) {
  const std::string path = name.starts_with('/') ? name : source_path("docs/schemas/" + name + ".json");
  const json input{{"schema", json::parse(read_file(path))}, {"documents", documents}};
  const Result result =
      run({"/usr/bin/python3", "-c",
           "import json, sys, jsonschema\ncase = json.load(sys.stdin)\n"
           "for document in case['documents']: jsonschema.validate(document, case['schema'])"},
          {"", input.dump()});
  if (!available(result.status == 127 || has(result.err, "ModuleNotFoundError")
                     ? "python3-jsonschema is not installed"
                     : ""))
    return;
  CHECK_MESSAGE(!documents.empty(), "there is no document to check against the schema ", name);
  CHECK_MESSAGE(result.status == 0, "a document does not fit the schema ", name);
}

std::string with_stand_in(const Scratch& scratch, const std::string& script, const std::string& body) {
  scratch.write("sandbox-exec", "#!/bin/sh\n" + body);
  std::filesystem::permissions(scratch / "sandbox-exec", std::filesystem::perms::owner_all);
  return dshc::replaced(script, "/usr/bin/sandbox-exec", scratch / "sandbox-exec");
}

}  // namespace test
