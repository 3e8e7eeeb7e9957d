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

/// The namespaces and mounts in which to start the init.
struct Enclosure {
  /// For bwrap, all options. dshc itself takes only those about namespaces here; see InitProcess::mount.
  bwrap::Options options;
  /// The bwrap that carries the options out, and the path of dshc's own program as it is seen from inside.
  /// Both are empty if dshc carries them out itself.
  std::string bwrap{};
  std::string init{};
  /// Descriptors of the namespaces to enter beforehand, in this order.
  std::vector<int> namespaces{};
};

/// From confine() on, and for bwrap from the start, dshc's signals are blocked for as long as this object
/// lives, so that run() can pass them to the command.
class InitProcess {
 public:
  /// Starts an init, in `enclosure` if that is given, and else as a child of dshc. Does not wait for it.
  InitProcess(const std::optional<Enclosure>& enclosure, const OwnProgram& program, Streams streams);
  InitProcess(const InitProcess&) = delete;
  InitProcess& operator=(const InitProcess&) = delete;
  /// Ends whatever is still running in the sandbox, and waits for that.
  ~InitProcess();

  /// False if the namespaces were refused at once.
  [[nodiscard]] bool has_started() const { return child_ > 0; }
  /// Sends the mounts of an enclosure that dshc makes itself. Its namespaces are set up while those are
  /// planned.
  void mount(Mounts mounts);
  /// Has the init start the command's process. Does not wait for it.
  void confine(Confinement confinement);

  /// After confine(), waits for the init to report that it is ready. If the enclosure fails instead, the
  /// details say why. Throws Failure if the user interrupts the wait, or the process cannot be confined.
  [[nodiscard]] Availability await_ready();

  /// See Sandbox::run. After `timeout` seconds, unless that is 0, the command is killed.
  Ending run(Job job, unsigned timeout);

  /// See Sandbox::output.
  [[nodiscard]] std::string output() const;
  /// What the broker has refused.
  [[nodiscard]] std::vector<Denial> denials() const;
  /// The attempts that the broker has recorded, if its plan has a Watch.
  [[nodiscard]] AttemptLog attempts() const;

  /// Stops every process of a sandbox with namespaces, or lets them go on. A fork of dshc may call this too.
  void pause(bool is_paused) const;

  /// A new socket in the sandbox's network namespace; see request_socket.
  [[nodiscard]] Descriptor inner_socket(int family, int type) const {
    return request_socket(supply_.get(), family, type);
  }
  /// The socket on which a ConnectWatch announces connections.
  Descriptor take_announcements() { return std::move(announcements_); }

 private:
  /// Gives Streams::errors what is waiting in the pipe, and says whether there was anything.
  bool pass_on_errors();

  std::optional<Signals> signals_;
  Streams streams_;
  /// Anonymous files, which collect the command's standard output, the messages about setting the enclosure
  /// up, and the broker's DenialLog.
  Descriptor output_;
  Descriptor setup_errors_;
  Descriptor denials_;
  /// The reading end of the command's standard error, if Streams::errors is set.
  Descriptor errors_;
  /// Sockets to the init: for messages, for requesting sockets of its network, and for its ConnectWatch.
  Descriptor channel_;
  Descriptor supply_;
  Descriptor announcements_;
  /// The init or its parent; negative if it could not be started.
  pid_t child_ = -1;
  bool is_by_bwrap_ = false;
  bool ready_ = false;
  bool has_run_ = false;
  bool has_layer_ = false;
};

}  // namespace dshc::runtime
