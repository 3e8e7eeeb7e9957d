#include "runtime/linux/sandbox_init.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <chrono>
#include <filesystem>

#include "runtime/linux/channel.hpp"
#include "runtime/linux/confinement.hpp"
#include "runtime/platform/linux/signals.hpp"
#include "runtime/platform/linux/system_calls.hpp"

namespace dshc::runtime {
namespace {

using Clock = std::chrono::steady_clock;

/// Ends every descendant: each orphan becomes a child, so ending children again and again reaches them all.
void end_descendants() {
  while (waitpid(-1, nullptr, WNOHANG) >= 0) {
    // The first process of a namespace has no neighbours but its descendants.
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
      // Waiting is only possible for one's own children, whose numbers cannot be reused meanwhile.
      if (process <= 0 || waitid(P_PID, static_cast<id_t>(process), &child, WEXITED | WNOHANG | WNOWAIT) != 0)
        continue;
      ended |= kill(process, SIGKILL) == 0 && waitpid(process, nullptr, 0) == process;
    }
    if (!ended) return;
  }
}

/// Without a namespace, killing the caller's whole process group would take the sandbox init, and leave
/// whatever had left the group. So this process steps out of it and waits, and its child returns to be the
/// sandbox init.
void fork_from_reaper(int channel, int supply) {
  must(prctl(PR_SET_CHILD_SUBREAPER, 1), "adopt orphans");
  const auto init = static_cast<pid_t>(must(fork(), "start the sandbox's init process"));
  if (init == 0) return;
  setpgid(0, 0);
  close(channel);
  close(supply);
  waitpid(init, nullptr, 0);
  end_descendants();
  _exit(0);
}

class SandboxInit {
 public:
  SandboxInit(int channel, int supply) : channel_(channel), supply_(supply) {}

  /// Returns the command's status, or nothing if dshc has gone.
  std::optional<int> run() {
    Message order{};
    if (!send(channel_, {Message::kReady})) return std::nullopt;
    while (!wait()) {
      while (signals_.take() != 0) continue;
    }
    if (!receive(channel_, &order, sizeof order)) return std::nullopt;
    std::string bytes(static_cast<std::size_t>(order.value), '\0');
    if (!receive(channel_, bytes.data(), bytes.size())) return std::nullopt;
    // The command was not there to get these, so dshc's copies must go through.
    while (signals_.take() != 0) continue;
    const Job job = deserialised(bytes);
    // The probe calls no exec.
    command_ = job.is_probe ? static_cast<pid_t>(must(fork(), "start the probe"))
                            : start_in_place([&] { confine_and_exec(job); });
    if (command_ == 0) confine_and_exec(job);

    for (;;) {
      const bool readable = wait();
      for (int number = 0; (number = signals_.take()) != 0;) received_[number] = Clock::now();
      if (const auto status = reap()) return status;
      if (readable && !receive(channel_, &order, sizeof order)) return std::nullopt;
      if (readable) pass_on(order.value);
    }
  }

 private:
  /// Supplies a socket if one is asked for, and says whether dshc has something to say.
  bool wait() {
    const auto [readable, asked] = signals_.wait(channel_, supply_);
    if (asked && !supply_socket(supply_)) supply_ = -1;
    return readable;
  }

  /// A signal that the sandbox init got too went to the whole process group, as those of the terminal do, and
  /// so the command has it already.
  void pass_on(int number) {
    constexpr std::chrono::milliseconds kSameSignal(250);
    const auto own = received_.extract(number);
    if (own.empty() || Clock::now() - own.mapped() > kSameSignal || getpgid(command_) != getpgrp())
      kill(command_, number);
  }

  [[nodiscard]] std::optional<int> reap() const {
    int status = 0;
    for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
      if (child != command_) continue;
      if (!WIFSTOPPED(status)) return shell_status(status);
      // SIGSTOP is not job control: whoever sent it will continue the command, and not dshc. But a
      // shell, which has a group of its own, suspends itself with it.
      if (WSTOPSIG(status) != SIGSTOP) send(channel_, {Message::kStopped, WSTOPSIG(status)});
      if (WSTOPSIG(status) == SIGSTOP && getpgid(command_) == command_ && getsid(command_) != command_)
        send(channel_, {Message::kStopped, SIGTSTP});
    }
    return std::nullopt;
  }

  int channel_;
  int supply_;
  Signals signals_;
  pid_t command_ = 0;
  std::map<int, Clock::time_point> received_;
};

}  // namespace

void run_sandbox_init(int channel, int supply, int errors) {
  try {
    must(dup2(errors, STDERR_FILENO), "restore standard error");
    close_others({channel, supply});
    // The command must not reach the sandbox init's descriptors through /proc: the sandbox init is not
    // confined.
    must(prctl(PR_SET_DUMPABLE, 0), "protect the sandbox's init process");
    if (getpid() != 1) fork_from_reaper(channel, supply);
    must(prctl(PR_SET_CHILD_SUBREAPER, 1), "adopt orphans");
    SandboxInit init(channel, supply);
    const auto status = init.run();
    end_descendants();
    if (status) send(channel, {Message::kEnded, *status});
    _exit(0);
  } catch (const std::exception& error) {
    exit_child(kLaunchFailed, error.what());
  }
}

}  // namespace dshc::runtime
