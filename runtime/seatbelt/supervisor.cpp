#include "runtime/seatbelt/supervisor.hpp"

#include <sys/wait.h>

#include <array>
#include <csignal>

#include "runtime/platform/posix/system_calls.hpp"
#include "runtime/posix/ending.hpp"

namespace dshc::runtime {
namespace {

/// What a terminal or a shell sends to a whole job.
constexpr std::array kSignalsForGroup{SIGINT, SIGQUIT, SIGTSTP, SIGWINCH, SIGHUP};
/// What is sent to one process, which is left to tell its children.
constexpr std::array kSignalsForCommand{SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

}  // namespace

Supervisor::Supervisor(asio::io_context& context, pid_t command, pid_t group)
    : context_(context),
      command_(command),
      group_(group),
      signals_(context, SIGCHLD),
      timer_(context),
      errors_(context) {
  for (const int signal : kSignalsForGroup) signals_.add(signal);
  for (const int signal : kSignalsForCommand) signals_.add(signal);
  // dshc has to write to the terminal, and take it back, from the background. And a closed pipe must not
  // replace the command's status by killing dshc. The command has started already, and inherits neither.
  for (const int signal : {SIGTTOU, SIGPIPE}) static_cast<void>(std::signal(signal, SIG_IGN));
  // The caller may have blocked signals, which the command inherits. dshc needs them itself.
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

void Supervisor::lend_terminal() {
  wants_terminal_ = true;
  terminal_.lend_to(current_group());
}

void Supervisor::pass_on(Descriptor pipe, std::function<bool(std::string_view)> receiver) {
  errors_.assign(pipe.release());
  errors_.non_blocking(true);
  receiver_ = std::move(receiver);
  await_errors();
}

void Supervisor::kill_after(unsigned seconds) {
  timer_.expires_after(std::chrono::seconds(seconds));
  has_time_limit_ = true;
  ++pending_handlers_;
  timer_.async_wait([this](std::error_code cancelled) {
    --pending_handlers_;
    if (cancelled || ending_) return;
    is_out_of_time_ = true;
    kill(-current_group(), SIGKILL);
    kill(command_, SIGKILL);
  });
}

Ending Supervisor::wait() {
  await_signal();
  reap();
  while (!ending_) {
    // The proxy shares this loop. Its failure must not lose the status of a command that has started.
    try {
      context_.run_one();
    } catch (const std::exception& error) {
      write_fully(STDERR_FILENO, std::string("dshc: a connection failed: ") + error.what() + "\n");
    }
  }
  terminal_.take_back();
  // The context may be run again, when this object is gone. So let the handlers that refer to it finish now.
  signals_.cancel();
  timer_.cancel();
  if (errors_.is_open()) errors_.cancel();
  while (pending_handlers_ != 0) context_.run_one();
  return *ending_;
}

void Supervisor::pass_on_rest() {
  // A process that has left the group could keep the pipe full for ever.
  constexpr int kMostReads = 64;
  for (int reads = 0; reads < kMostReads && errors_.is_open() && pass_on_some();) ++reads;
}

void Supervisor::await_signal() {
  ++pending_handlers_;
  signals_.async_wait([this](std::error_code cancelled, int signal) {
    --pending_handlers_;
    if (cancelled || ending_) return;
    await_signal();
    if (signal == SIGCHLD) {
      reap();
    } else {
      relay(signal);
    }
  });
}

void Supervisor::await_errors() {
  ++pending_handlers_;
  errors_.async_wait(asio::posix::stream_descriptor::wait_read, [this](std::error_code cancelled) {
    --pending_handlers_;
    if (cancelled || ending_) return;
    pass_on_some();
    if (errors_.is_open()) await_errors();
  });
}

bool Supervisor::pass_on_some() {
  std::array<char, 16384> buffer{};
  std::error_code error;
  const std::size_t size = errors_.read_some(asio::buffer(buffer), error);
  if (error == asio::error::would_block || error == asio::error::interrupted) return false;
  if (error || !receiver_({buffer.data(), size})) errors_.close();
  return size > 0;
}

void Supervisor::relay(int signal) const {
  kill(std::ranges::count(kSignalsForGroup, signal) != 0 ? -current_group() : command_, signal);
}

void Supervisor::reap() {
  for (int status = 0; !ending_ && waitpid(command_, &status, WNOHANG | WUNTRACED) == command_;) {
    if (WIFSTOPPED(status)) {
      follow_stop(WSTOPSIG(status));
    } else {
      ending_ = ending_of(status, is_out_of_time_);
    }
  }
}

void Supervisor::follow_stop(int signal) {
  const bool needs_terminal = signal == SIGTTIN || signal == SIGTTOU;
  wants_terminal_ |= needs_terminal;
  // Whoever sends SIGSTOP continues the command alone, and dshc would stay stopped. But a shell, which leads
  // its own group, uses that signal to suspend itself.
  if (signal == SIGSTOP && (getpgid(command_) != command_ || getsid(command_) == command_)) return;
  if (!needs_terminal || !terminal_.lend_to(current_group())) {
    // With a time limit dshc must keep running, or it could not kill the command in time.
    if (has_time_limit_) return;
    // Stop too, so that the caller sees a stopped job. If the command had the terminal, then dshc's own group
    // has missed the signal.
    const bool was_lent = terminal_.take_back();
    signals_.remove(SIGTSTP);
    kill(was_lent ? 0 : getpid(), needs_terminal ? SIGTTIN : SIGTSTP);
    signals_.add(SIGTSTP);
    if (wants_terminal_) terminal_.lend_to(current_group());
  }
  kill(-current_group(), SIGCONT);
}

pid_t Supervisor::current_group() const { return getpgid(command_) == command_ ? command_ : group_; }

}  // namespace dshc::runtime
