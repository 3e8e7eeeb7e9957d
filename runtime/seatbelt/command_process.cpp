#include "runtime/seatbelt/command_process.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "grammar/support/text.hpp"
#include "runtime/platform/posix/system_calls.hpp"
#include "runtime/seatbelt/first_stage.hpp"
#include "runtime/seatbelt/supervisor.hpp"

namespace dshc::runtime {

CommandProcess::CommandProcess(std::vector<std::string> launcher, Streams streams)
    : streams_(std::move(streams)),
      output_(streams_.capture_output ? memory_file() : Descriptor()),
      launcher_errors_(memory_file()) {
  // dshc may have inherited SIGCHLD as ignored, and the status of a child would then be lost.
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  group_.emplace();
  const Descriptor input = streams_.input ? file_holding(*streams_.input) : Descriptor();
  Descriptor ready;
  Descriptor command;
  Descriptor errors(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0));
  std::tie(ready_, ready) = make_pipe();
  std::tie(command, command_) = make_pipe();
  if (streams_.errors) std::tie(errors_, errors) = make_pipe();
  std::ranges::move(stage_arguments({ready.get(), command.get(), errors.get()}),
                    std::back_inserter(launcher));

  child_ = must(fork(), "start a process");
  if (child_ != 0) return;
  if (input) dup2(input.get(), STDIN_FILENO);
  if (output_) dup2(output_.get(), STDOUT_FILENO);
  if (streams_.output_to_errors) dup2(STDERR_FILENO, STDOUT_FILENO);
  dup2(launcher_errors_.get(), STDERR_FILENO);
  close_others({ready.get(), command.get(), errors.get()});
  if (setpgid(0, group_->id()) == 0)
    execve(launcher.front().c_str(), pointers_to(launcher).data(), pointers_to({}).data());
  write_fully(STDERR_FILENO, sformat("cannot start {}: {}", launcher.front(), std::strerror(errno)));
  _exit(kLaunchFailed);
}

CommandProcess::~CommandProcess() {
  if (child_ != 0) end_child(child_);
}

Availability CommandProcess::await_ready() {
  char byte = 0;
  if (read(ready_.get(), &byte, 1) == 1) return {true};
  int status = 0;
  waitpid(std::exchange(child_, 0), &status, 0);
  const std::string said = contents_of(launcher_errors_);
  if (!said.empty()) return {false, abbreviated(said.substr(0, said.find('\n')))};
  return {false,
          sformat("nothing could start under the profile (status {}); `std/system` allows what programs need",
                  shell_status(status))};
}

Ending CommandProcess::run(const Command& command, asio::io_context& context) {
  Supervisor supervisor(context, child_, group_->id());
  // Give the command the terminal at once, except in a pipeline, whose other programs may need it too. There
  // the command gets it when it first uses it.
  if (!streams_.input && !streams_.capture_output && isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0)
    supervisor.lend_terminal();
  if (errors_) supervisor.pass_on(std::move(errors_), streams_.errors);
  if (command.timeout != 0) supervisor.kill_after(command.timeout);
  if (!write_fully(command_.get(), encoded_for_stage(command)))
    throw Failure("the sandbox ended before the command could start");
  command_ = Descriptor();

  Ending ending = supervisor.wait();
  child_ = 0;
  group_.reset();
  supervisor.pass_on_rest();
  fcntl(ready_.get(), F_SETFL, O_NONBLOCK);
  if (char byte = 0; read(ready_.get(), &byte, 1) == 1) ending.cause = Ending::Cause::kNotExecuted;
  return ending;
}

std::string CommandProcess::output() const { return output_ ? contents_of(output_) : ""; }

}  // namespace dshc::runtime
