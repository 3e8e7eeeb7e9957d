#include "runtime/seatbelt/first_stage.hpp"

#include <fcntl.h>

#include <cstring>

#include "grammar/support/text.hpp"
#include "runtime/platform/posix/system_calls.hpp"

namespace dshc::runtime {
namespace {

constexpr const char* kFirstStageCommand = "--first-stage";

using Strings = std::vector<std::string>;

/// A command travels as strings that each end in NUL: the numbers of its arguments and variables, its
/// directory, its search path, and then those arguments and variables.
constexpr std::size_t kFixedFields = 4;

/// Like execvp, but searches `search_path`, which need not be in `environment`. Returns errno.
int exec_from_path(Strings arguments, const Strings& environment, const std::string& search_path) {
  const std::string name = arguments.front();
  const std::vector<char*> variables = pointers_to(environment);
  const bool is_path = name.empty() || name.find('/') != std::string::npos;
  int error = ENOENT;
  for (const std::string& directory : is_path ? Strings{""} : split(search_path, ':')) {
    const std::string path = directory.empty() ? name : sformat("{}/{}", directory, name);
    execve(path.c_str(), pointers_to(arguments).data(), variables.data());
    if (errno == ENOEXEC) {
      arguments.front() = path;
      arguments.insert(arguments.begin(), "/bin/sh");
      execve("/bin/sh", pointers_to(arguments).data(), variables.data());
      return errno;
    }
    // The profile may refuse a program of this name and allow a later one, so go on, where execvp would stop.
    if (errno != ENOENT && errno != ENOTDIR) error = errno;
  }
  return error;
}

}  // namespace

std::vector<std::string> stage_arguments(const StageDescriptors& descriptors) {
  return {kFirstStageCommand, std::to_string(descriptors.ready), std::to_string(descriptors.command),
          std::to_string(descriptors.errors)};
}

std::string encoded_for_stage(const Command& command) {
  Strings fields{std::to_string(command.arguments.size()), std::to_string(command.environment.size()),
                 command.directory, command.search_path};
  fields.insert(fields.end(), command.arguments.begin(), command.arguments.end());
  for (const auto& [name, value] : command.environment) fields.push_back(sformat("{}={}", name, value));
  return join(fields, {"\0", 1}) + '\0';
}

std::optional<int> run_as_first_stage(const std::vector<std::string>& arguments) {
  if (arguments.size() != 4 || arguments[0] != kFirstStageCommand) return std::nullopt;
  const Descriptor pipe(std::stoi(arguments[2]));
  if (dup2(std::stoi(arguments[3]), STDERR_FILENO) < 0 || !write_fully(std::stoi(arguments[1]), "!"))
    return kLaunchFailed;

  Strings fields = split(drained(pipe), '\0');
  fields.pop_back();
  if (fields.size() <= kFixedFields ||
      fields.size() != kFixedFields + std::stoul(fields[0]) + std::stoul(fields[1]))
    return kLaunchFailed;
  const auto variables = fields.end() - std::stol(fields[1]);
  const Strings command(fields.begin() + kFixedFields, variables);
  // If the policy does not let the command enter the caller's directory, it starts in dshc's current one.
  [[maybe_unused]] const int changed = chdir(fields[2].c_str());
  for (std::size_t i = 1; i < arguments.size(); ++i) fcntl(std::stoi(arguments[i]), F_SETFD, FD_CLOEXEC);

  const int error = exec_from_path(command, {variables, fields.end()}, fields[3]);
  write_fully(std::stoi(arguments[1]), "?");
  exit_child(error == ENOENT ? 127 : 126,
             sformat("cannot run `{}`: {}{}", command.front(), std::strerror(error),
                     error == EPERM ? "; the policy must let it, and its interpreter, be read and run" : ""));
}

}  // namespace dshc::runtime
