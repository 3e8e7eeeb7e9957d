// dshc's side of a first stage: starting it, and giving it the command.
#pragma once

#include "runtime/launch/runtime.hpp"
#include "runtime/proxy/asio.hpp"
#include "runtime/seatbelt/process_group.hpp"

namespace dshc::runtime {

class CommandProcess {
 public:
  /// Runs `launcher`, a command line that ends in dshc's path, with the arguments of a first stage. The
  /// launcher gets no variables. Does not wait for it. Throws Failure.
  CommandProcess(std::vector<std::string> launcher, Streams streams);
  CommandProcess(const CommandProcess&) = delete;
  CommandProcess& operator=(const CommandProcess&) = delete;
  ~CommandProcess();

  /// Waits until the first stage has started. If the launcher ends instead, the details say why.
  [[nodiscard]] Availability await_ready();

  /// See Sandbox::run. Any other work of `context` is done while the command runs.
  Ending run(const Command& command, asio::io_context& context);

  /// See Sandbox::output.
  [[nodiscard]] std::string output() const;

 private:
  Streams streams_;
  std::optional<ProcessGroup> group_;
  /// Files without names, which collect the command's standard output and the launcher's own messages.
  Descriptor output_;
  Descriptor launcher_errors_;
  /// dshc's ends of the pipes of StageDescriptors. There is one for `errors` only if Streams::errors is set.
  Descriptor ready_;
  Descriptor command_;
  Descriptor errors_;
  /// 0 once it has been waited for.
  pid_t child_ = 0;
};

}  // namespace dshc::runtime
