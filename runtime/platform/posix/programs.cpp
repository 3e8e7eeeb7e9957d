// Running another program to its end, and collecting what it writes.
#include <fcntl.h>
#include <sys/wait.h>

#include <cstring>

#include "grammar/support/text.hpp"
#include "runtime/platform/posix/files.hpp"
#include "runtime/platform/posix/system_calls.hpp"

namespace dshc::platform {

ProgramResult run_to_end(const std::vector<std::string>& command, const std::string& directory) {
  using namespace runtime;
  auto [reader, writer] = make_pipe();
  // A second pipe could fill up while the first is being read.
  const Descriptor errors = memory_file();
  const std::vector<char*> arguments = pointers_to(command);
  const pid_t child = must(fork(), sformat("start `{}`", command.front()));
  if (child == 0) {
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(writer.get(), STDOUT_FILENO);
    dup2(errors.get(), STDERR_FILENO);
    if (directory.empty() || chdir(directory.c_str()) == 0) execv(arguments.front(), arguments.data());
    exit_child(kLaunchFailed, sformat("cannot start `{}`: {}", command.front(), std::strerror(errno)));
  }
  writer = Descriptor();
  std::string output = drained(reader);
  int status = 0;
  must(waitpid(child, &status, 0), sformat("wait for `{}`", command.front()));
  return {shell_status(status), std::move(output), contents_of(errors)};
}

}  // namespace dshc::platform
