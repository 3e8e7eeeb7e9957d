#include "runtime/linux/sandbox_init.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <chrono>
#include <filesystem>

#include "runtime/linux/channel.hpp"
#include "runtime/linux/confinement.hpp"
#include "runtime/platform/linux/signals.hpp"
#include "runtime/platform/posix/system_calls.hpp"

namespace dshc::runtime {
namespace {

using Clock = std::chrono::steady_clock;

/// Kills every descendant. This process is a subreaper, so the children of a killed process become its own,
/// and killing its children again and again reaches them all.
void end_descendants() {
  while (waitpid(-1, nullptr, WNOHANG) >= 0) {
    // Process 1 of a namespace can signal all processes at once, since it sees only its own descendants.
    if (getpid() == 1) {
      kill(-1, SIGKILL);
      waitpid(-1, nullptr, 0);
      continue;
    }
    std::error_code ignored;
    bool ended = false;
    for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
      const auto process = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
      siginfo_t child{};
      // waitid succeeds only for this process's own children. A child's number cannot be reused until it is
      // waited for, so the kill below cannot hit another process.
      if (process <= 0 || waitid(P_PID, static_cast<id_t>(process), &child, WEXITED | WNOHANG | WNOWAIT) != 0)
        continue;
      ended |= kill(process, SIGKILL) == 0 && waitpid(process, nullptr, 0) == process;
    }
    if (!ended) return;
  }
}

/// Forks, and returns only in the child, which goes on as the init. Without a namespace, a SIGKILL to the
/// caller's process group would end the init, and spare any descendant that had left the group. So the parent
/// leaves the group, waits for the init, and then kills whatever remains.
void fork_from_reaper(int channel, int supply) {
  must(prctl(PR_SET_CHILD_SUBREAPER, 1), "adopt orphans");
  // The child waits for the parent to close `leaving`, so that no command starts before the parent has left.
  auto [leaving, awaited] = make_socket_pair();
  const pid_t init = must(fork(), "start the sandbox's init process");
  if (init == 0) {
    leaving = Descriptor();
    char none = 0;
    receive(awaited.get(), &none, sizeof none);
    return;
  }
  setpgid(0, 0);
  leaving = Descriptor();
  close(channel);
  close(supply);
  waitpid(init, nullptr, 0);
  end_descendants();
  _exit(0);
}

class SandboxInit {
 public:
  explicit SandboxInit(const InitDescriptors& descriptors)
      : channel_(descriptors.channel), supply_(descriptors.supply), descriptors_(descriptors) {}

  /// Returns the message that tells of the command's end, or nothing if dshc has gone or there is no command.
  std::optional<Message> run() {
    if (!start()) return std::nullopt;
    for (;;) {
      const bool readable = wait();
      for (int number = 0; (number = signals_.take()) != 0;) received_[number] = Clock::now();
      if (const auto status = reap())
        return Message{was_executed() ? Message::kEnded : Message::kNotExecuted, *status};
      if (!readable) continue;
      Message message{};
      if (!receive(channel_, &message, sizeof message)) return std::nullopt;
      if (message.kind == Message::kSignal) {
        pass_on(message.value);
      } else if (message.kind == Message::kPause) {
        pause_all(message.value != 0);
      } else if (const auto job = receive_payload(channel_, message)) {
        send_payload(command_channel_.get(), Message::kJob, *job);
      } else {
        // The rest of the payload may still be queued, and must not be taken for messages.
        return std::nullopt;
      }
    }
  }

 private:
  /// Starts the command's process, and tells dshc whether that has worked.
  bool start() {
    const auto bytes = receive_payload(channel_);
    if (!bytes) return false;
    // Discard signals that arrived before the command's process exists. Otherwise pass_on would assume that
    // it has received them too, and would not forward them.
    signals_.discard();
    try {
      WaitingCommand command = start_command(deserialised<Confinement>(*bytes), descriptors_);
      command_ = command.process;
      command_channel_ = std::move(command.channel);
    } catch (const std::exception& error) {
      send_payload(channel_, Message::kFailed, error.what());
      return false;
    }
    return send(channel_, {Message::kReady});
  }

  /// Waits for a signal, a message or a request for a socket, and answers the last. Says whether a message
  /// from dshc can be read.
  bool wait() {
    const auto [readable, asked] = signals_.wait(channel_, supply_);
    if (asked && !supply_socket(supply_)) supply_ = -1;
    return readable;
  }

  /// Forwards a signal that dshc received, unless the command has it already. If the init has just received
  /// the same signal, it was sent to the whole process group, as Ctrl-C is, and a command in that group must
  /// not get it twice.
  void pass_on(int number) {
    constexpr std::chrono::milliseconds kSameSignal(250);
    const auto own = received_.extract(number);
    if (own.empty() || Clock::now() - own.mapped() > kSameSignal || getpgid(command_) != getpgrp())
      kill(command_, number);
  }

  void pause_all(bool is_paused) {
    is_paused_ = is_paused;
    if (getpid() == 1) kill(-1, is_paused ? SIGSTOP : SIGCONT);
  }

  /// Whether the command's program was executed; to be called once its process has ended. A successful exec
  /// closes the channel with nothing sent, and a failed one sends kNotExecuted.
  [[nodiscard]] bool was_executed() const {
    Message message{};
    return recv(command_channel_.get(), &message, sizeof message, MSG_DONTWAIT) <= 0;
  }

  /// Collects the children that have ended, and returns the command's wait status if it is among them.
  [[nodiscard]] std::optional<int> reap() const {
    int status = 0;
    for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
      if (child != command_) continue;
      if (!WIFSTOPPED(status)) return status;
      if (is_paused_) continue;
      // Tell dshc to stop too, so that the caller sees a stopped job. SIGSTOP is an exception, since whoever
      // sent it will continue the command alone, and dshc would stay stopped. But a shell, recognised by
      // leading its own process group, uses SIGSTOP to suspend itself, and that is job control.
      if (WSTOPSIG(status) != SIGSTOP) send(channel_, {Message::kStopped, WSTOPSIG(status)});
      if (WSTOPSIG(status) == SIGSTOP && getpgid(command_) == command_ && getsid(command_) != command_)
        send(channel_, {Message::kStopped, SIGTSTP});
    }
    return std::nullopt;
  }

  int channel_;
  int supply_;
  InitDescriptors descriptors_;
  Signals signals_;
  pid_t command_ = 0;
  bool is_paused_ = false;
  Descriptor command_channel_;
  /// When the init itself last received each signal.
  std::map<int, Clock::time_point> received_;
};

}  // namespace

void run_sandbox_init(const InitDescriptors& descriptors) {
  const auto [channel, supply, announcements, errors, denials, proc] = descriptors;
  try {
    must(dup2(errors, STDERR_FILENO), "restore standard error");
    close_others({channel, supply, announcements, denials, proc});
    // The init may do more than the command, so the command must not be able to trace it, or to open its
    // descriptors through /proc.
    must(prctl(PR_SET_DUMPABLE, 0), "protect the sandbox's init process");
    if (getpid() != 1) fork_from_reaper(channel, supply);
    must(prctl(PR_SET_CHILD_SUBREAPER, 1), "adopt orphans");
    SandboxInit init(descriptors);
    const auto end = init.run();
    end_descendants();
    if (end) send(channel, *end);
    _exit(0);
  } catch (const std::exception& error) {
    exit_child(kLaunchFailed, error.what());
  }
}

}  // namespace dshc::runtime
