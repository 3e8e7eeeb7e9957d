#include "tests/support/process.hpp"

#include <doctest/doctest.h>
#include <grp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>

#include "tests/support/command_log.hpp"

// POSIX leaves it to the program to declare this.
extern char** environ;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

namespace test {
namespace {

using File = std::unique_ptr<FILE, int (*)(FILE*)>;

File file_with(const std::string& text) {
  File file(std::tmpfile(), std::fclose);
  if (!file || std::fwrite(text.data(), 1, text.size(), file.get()) != text.size())
    throw std::runtime_error("no temporary file");
  std::rewind(file.get());
  return file;
}

std::string contents(const File& file) {
  std::rewind(file.get());
  std::string text;
  std::vector<char> buffer(65536);
  for (std::size_t size = 0; (size = std::fread(buffer.data(), 1, buffer.size(), file.get())) > 0;)
    text.append(buffer.data(), size);
  return text;
}

std::vector<char*> pointers(Words& words) {
  std::vector<char*> result;
  for (std::string& word : words) result.push_back(word.data());
  result.push_back(nullptr);
  return result;
}

/// A titled block of a command's description, or nothing if `text` is empty.
std::string titled_block(const std::string& title, const std::string& text) {
  return text.empty() ? "" : "  " + title + ":\n" + as_block(abridged(text));
}

/// The start of each policy file that `command` names. The files are gone when someone reads the failure.
std::string policies_named_by(const Words& command, const Launch& launch) {
  std::string blocks;
  for (const std::string& word : command) {
    if (!word.ends_with(".dsh")) continue;
    const std::filesystem::path path = std::filesystem::path(launch.directory) / word;
    std::error_code error;
    // Reading a named pipe here would take its text away from the command.
    if (!std::filesystem::is_regular_file(path, error)) continue;
    std::string start(1000, '\0');
    std::ifstream file(path, std::ios::binary);
    file.read(start.data(), static_cast<std::streamsize>(start.size()));
    start.resize(static_cast<std::size_t>(file.gcount()));
    blocks += titled_block(word, file.good() ? start + "[...]" : start);
  }
  return blocks;
}

/// What is about to be run, by whom and on what input.
std::string describe_launch(const Words& command, const Launch& launch) {
  std::string line;
  for (const std::string& word : command) line += (line.empty() ? "" : " ") + as_shell_word(word);
  const std::string user = launch.user ? " as user " + std::to_string(*launch.user) : "";
  const std::string directory = launch.directory.empty() ? "" : " in " + launch.directory;
  return titled_block("the test ran" + user + directory, line) + policies_named_by(command, launch) +
         titled_block("stdin", launch.input);
}

}  // namespace

Result run(const Words& command, const Launch& launch) {
  const std::string launched = describe_launch(command, launch);
  Result result = run_unrecorded(command, launch);
  record_command(launched + "  status: " + std::to_string(result.status) + "\n" +
                 titled_block("stdout", result.out) + titled_block("stderr", result.err));
  return result;
}

Result run_unrecorded(const Words& command, const Launch& launch) {
  const File in = file_with(launch.input);
  const File out = file_with("");
  const File err = file_with("");
  Words arguments = command;
  Words environment;
  if (!launch.environment.contains("PATH")) environment.emplace_back("PATH=/usr/local/bin:/usr/bin:/bin");
  for (const auto& [name, value] : launch.environment)
    environment.push_back(std::string(name).append("=").append(value));
  std::vector<char*> argv = pointers(arguments);
  std::vector<char*> envp = pointers(environment);

  const pid_t child = fork();
  if (child == 0) {
    constexpr unsigned kTimeout = 120;
    alarm(kTimeout);
    dup2(fileno(in.get()), STDIN_FILENO);
    dup2(fileno(out.get()), STDOUT_FILENO);
    dup2(fileno(err.get()), STDERR_FILENO);
    for (const File* file : {&in, &out, &err}) close(fileno(file->get()));
    if (launch.user && (setgroups(0, nullptr) != 0 || setgid(*launch.user) != 0 || setuid(*launch.user) != 0))
      _exit(120);
    if (!launch.directory.empty() && chdir(launch.directory.c_str()) != 0) _exit(121);
    environ = envp.data();
    execvp(argv[0], argv.data());
    _exit(127);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child)
    throw std::runtime_error("cannot start " + command.front());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), contents(out), contents(err)};
}

Result dshc(Words arguments, const Launch& launch) {
  arguments.insert(arguments.begin(), binary_path("dshc"));
  return run(arguments, launch);
}

std::string source_path(const std::string& relative) { return DSHC_SOURCE_DIR "/" + relative; }
std::string binary_path(const std::string& relative) { return DSHC_BINARY_DIR "/" + relative; }

bool available(const std::string& problem) {
  if (std::getenv("CI") != nullptr) {
    REQUIRE_MESSAGE(problem.empty(), "CI may not skip a test: ", problem);
  } else if (!problem.empty()) {
    MESSAGE("skipped: ", problem);
  }
  return problem.empty();
}

bool installed(const std::string& program) {
  return available(run_unrecorded({"sh", "-c", "command -v \"$0\"", program}).status == 0
                       ? ""
                       : program + " is not installed");
}

std::vector<std::optional<unsigned>> users() {
  constexpr unsigned kNobody = 65534;
  if (geteuid() == 0) return {std::nullopt, kNobody};
  return {std::nullopt};
}

unsigned rounds(unsigned usual) {
  const char* scale = std::getenv("DSHC_TEST_SCALE");
  return scale == nullptr ? usual : usual * static_cast<unsigned>(std::stoul(scale));
}

}  // namespace test
