// dshc's side of a sandbox init: starting that process, giving it the command, and relaying signals until the
// command ends. sandbox_init.hpp is the other side.
#pragma once

#include "runtime/launch/runtime.hpp"
#include "runtime/linux/channel.hpp"
#include "runtime/linux/job.hpp"
#include "runtime/platform/linux/signals.hpp"

namespace dshc::runtime {

/// The file of the running dshc, for starting it again inside bwrap.
class OwnProgram {
 public:
  /// Throws Failure if /proc is not mounted.
  OwnProgram();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] int descriptor() const { return file_.get(); }

 private:
  std::string path_;
  Descriptor file_;
};

/// How to start the init inside bwrap.
struct Bwrap {
  std::string path;
  bwrap::Options options;
  /// The path of dshc's own program as it is seen from inside.
  std::string init;
  /// Descriptors of the namespaces to enter, in this order, before bwrap is started.
  std::vector<int> namespaces{};
};

/// For as long as this object lives, dshc's signals are blocked, so that run() can pass them to the command.
class InitProcess {
 public:
  /// Starts an init, inside `bwrap` if that is given, and else as a child of dshc. Does not wait for it.
  InitProcess(const std::optional<Bwrap>& bwrap, const OwnProgram& program, Streams streams);
  InitProcess(const InitProcess&) = delete;
  InitProcess& operator=(const InitProcess&) = delete;
  /// Ends whatever is still running in the sandbox, and waits for that.
  ~InitProcess();

  /// Waits for the init to report that it is ready. If bwrap fails instead, the details are its message.
  /// Throws Failure if the user interrupts the wait.
  [[nodiscard]] Availability await_ready();

  /// See Sandbox::run. After `timeout` seconds, unless that is 0, the command is killed.
  int run(Job job, unsigned timeout);

  /// See Sandbox::output.
  [[nodiscard]] std::string output() const;

  /// A new TCP socket in the sandbox's network namespace; see request_socket.
  [[nodiscard]] Descriptor inner_socket(int family) const { return request_socket(supply_.get(), family); }

 private:
  /// Gives Streams::errors what is waiting in the pipe, and says whether there was anything.
  bool pass_on_errors();

  Signals signals_;
  Streams streams_;
  /// Anonymous files, which collect the command's standard output and bwrap's own messages.
  Descriptor output_;
  Descriptor bwrap_errors_;
  /// The reading end of the command's standard error, if Streams::errors is set.
  Descriptor errors_;
  /// Sockets to the init: one for messages, and one on which it supplies sockets of its network.
  Descriptor channel_;
  Descriptor supply_;
  /// bwrap or the init; 0 once it has been waited for.
  pid_t child_ = 0;
  bool ready_ = false;
};

}  // namespace dshc::runtime
