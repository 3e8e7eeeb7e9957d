#include "runtime/linux/init_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <chrono>
#include <cstring>
#include <ctime>
#include <filesystem>

#include "grammar/support/text.hpp"
#include "runtime/linux/denial_log.hpp"
#include "runtime/linux/mount_tree.hpp"
#include "runtime/linux/namespaces.hpp"
#include "runtime/linux/overlays.hpp"
#include "runtime/linux/sandbox_init.hpp"
#include "runtime/platform/posix/system_calls.hpp"
#include "runtime/posix/ending.hpp"

namespace dshc::runtime {
namespace {

/// Stops this process with the signal that stopped the command, so that the caller's shell sees a stopped
/// job. Returns when the job is continued.
void stop_with(int number) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, number);
  static_cast<void>(raise(number));
  sigprocmask(SIG_UNBLOCK, &one, nullptr);
  sigprocmask(SIG_BLOCK, &one, nullptr);
}

/// Restores the terminal's foreground process group. An interactive shell in the sandbox makes its own group
/// the foreground one. It cannot undo that when it ends, since dshc's group has no number in its namespace.
class ForegroundGroup {
 public:
  ForegroundGroup()
      : terminal_(open("/dev/tty", O_RDONLY | O_CLOEXEC)),
        was_ours_(terminal_ && tcgetpgrp(terminal_.get()) == getpgrp()) {}

  /// Acts only if dshc had the terminal, and the group that has it now no longer exists.
  void take_back() const {
    const pid_t holder = was_ours_ ? tcgetpgrp(terminal_.get()) : 0;
    if (holder > 0 && kill(-holder, 0) != 0 && errno == ESRCH) tcsetpgrp(terminal_.get(), getpgrp());
  }

 private:
  Descriptor terminal_;
  bool was_ours_;
};

/// A deadline that wakes this process. It does so with SIGCONT, which works even if dshc has stopped along
/// with its command.
class TimeLimit {
 public:
  /// Throws Failure.
  explicit TimeLimit(unsigned seconds)
      : deadline_(std::chrono::steady_clock::now() + std::chrono::seconds(seconds)) {
    sigevent event{};
    event.sigev_notify = SIGEV_SIGNAL;
    event.sigev_signo = SIGCONT;
    must(timer_create(CLOCK_MONOTONIC, &event, &timer_), "set the time limit");
    // It repeats, because a stop discards a SIGCONT that came just before.
    const itimerspec times{.it_interval = {1, 0}, .it_value = {static_cast<time_t>(seconds), 0}};
    timer_settime(timer_, 0, &times, nullptr);
  }
  TimeLimit(const TimeLimit&) = delete;
  TimeLimit& operator=(const TimeLimit&) = delete;
  ~TimeLimit() { timer_delete(timer_); }

  [[nodiscard]] bool has_passed() const { return std::chrono::steady_clock::now() >= deadline_; }

 private:
  std::chrono::steady_clock::time_point deadline_;
  timer_t timer_{};
};

/// For a forked child. Throws Failure.
void enter(const std::vector<int>& namespaces) {
  for (const int each : namespaces) must(setns(each, 0), "enter the live view");
}

/// For a forked child. bwrap reads its options from the socket `options`. It inherits the blocked signals, so
/// that Ctrl-C reaches only the command. It gets no variables, since the command could read them in /proc.
[[noreturn]] void exec_bwrap(const Enclosure& enclosure, int options, int program,
                             const InitDescriptors& init) {
  std::vector<std::string> command{enclosure.bwrap, "--args",           std::to_string(options), "--",
                                   enclosure.init,  kSandboxInitCommand};
  std::vector<int> inherited = init.inherited();
  for (const int descriptor : inherited) command.push_back(std::to_string(descriptor));
  inherited.insert(inherited.end(), {options, program});
  enter(enclosure.namespaces);
  close_others(inherited);
  execve(enclosure.bwrap.c_str(), pointers_to(command).data(), pointers_to({}).data());
  throw SystemError(errno);
}

/// For a forked child. Makes the enclosure inside `enclosure.namespaces`, and returns only in its first
/// process.
void fork_into_nested_namespaces(const Enclosure& enclosure) {
  enter(enclosure.namespaces);
  const pid_t init = fork_into_namespaces(enclosure.options);
  if (init == 0) return;
  close_others({});
  waitpid(init, nullptr, 0);
  _exit(0);
}

/// Whether `child` ends within a second. It is not collected.
bool ends_soon(pid_t child) {
  constexpr int kLimitMs = 1000;
  siginfo_t ended{};
  for (int waited = 0; waited < kLimitMs && ended.si_pid == 0; ++waited) {
    poll(nullptr, 0, 1);
    waitid(P_PID, static_cast<id_t>(child), &ended, WEXITED | WNOHANG | WNOWAIT);
  }
  return ended.si_pid != 0;
}

}  // namespace

OwnProgram::OwnProgram()
    : file_(must(open("/proc/self/exe", O_PATH | O_CLOEXEC), "find dshc's own file in /proc")) {
  path_ = std::filesystem::read_symlink("/proc/self/exe").string();
}

InitProcess::InitProcess(const std::optional<Enclosure>& enclosure, const OwnProgram& program,
                         Streams streams)
    : streams_(std::move(streams)),
      output_(streams_.capture_output ? memory_file() : Descriptor()),
      setup_errors_(memory_file()),
      denials_(memory_file()) {
  const Descriptor input = streams_.input ? file_holding(*streams_.input) : Descriptor();
  Descriptor child_channel;
  Descriptor child_supply;
  std::tie(channel_, child_channel) = make_socket_pair();
  std::tie(supply_, child_supply) = make_socket_pair();
  Descriptor child_announcements;
  std::tie(announcements_, child_announcements) = make_socket_pair();
  Descriptor writer;
  if (streams_.errors) {
    std::tie(errors_, writer) = make_pipe();
    fcntl(errors_.get(), F_SETFL, O_NONBLOCK);
  }
  const Descriptor errors(fcntl(writer ? writer.get() : STDERR_FILENO, F_DUPFD_CLOEXEC, 0));
  InitDescriptors init{child_channel.get(), child_supply.get(), child_announcements.get(), errors.get(),
                       denials_.get()};
  // bwrap's options go through a socket, since on its command line the command could read them in /proc.
  is_by_bwrap_ = enclosure && !enclosure->bwrap.empty();
  auto [options, child_options] = is_by_bwrap_ ? make_socket_pair() : std::pair<Descriptor, Descriptor>();

  const bool directly = enclosure && !is_by_bwrap_ && enclosure->namespaces.empty();
  const Identity identity = own_identity();
  // Block signals before the fork, so that Ctrl-C cannot kill the child. Process 1 of a PID namespace does
  // not need that, since the kernel drops the signals for which it has no handler.
  if (!directly) signals_.emplace();
  try {
    child_ = directly ? fork_into_namespaces(enclosure->options) : must(fork(), "start a process");
  } catch (const Failure& failure) {
    if (!directly) throw;
    write_fully(setup_errors_.get(), failure.message());
    return;
  }
  if (child_ == 0) {
    try {
      if (input) dup2(input.get(), STDIN_FILENO);
      if (output_) dup2(output_.get(), STDOUT_FILENO);
      if (streams_.output_to_errors) dup2(STDERR_FILENO, STDOUT_FILENO);
      dup2(setup_errors_.get(), STDERR_FILENO);
      if (is_by_bwrap_) exec_bwrap(*enclosure, child_options.get(), program.descriptor(), init);
      if (enclosure && !directly) fork_into_nested_namespaces(*enclosure);
      if (enclosure) {
        channel_ = Descriptor();
        set_up_namespaces(enclosure->options, identity);
        const auto mounts = deserialised<Mounts>(receive_payload(init.channel).value_or(""));
        mount_throwaway_layer(mounts.layer);
        init.proc = enter_mounts(mounts.options).release();
      }
    } catch (const std::exception& error) {
      write_fully(STDERR_FILENO, error.what());
      _exit(kLaunchFailed);
    }
    run_sandbox_init(init);
  }
  if (!is_by_bwrap_) return;
  const std::string arguments = bwrap::as_args(enclosure->options);
  // Close dshc's copy of bwrap's end, so that sending fails rather than blocks if bwrap has ended.
  child_options = Descriptor();
  // bwrap reads until the socket is closed. Given only some of the options it would build a different
  // sandbox, so it is killed first. If it has ended by itself, await_ready() says why.
  if (::send(options.get(), arguments.data(), arguments.size(), MSG_NOSIGNAL) != std::ssize(arguments))
    kill(child_, SIGKILL);
}

InitProcess::~InitProcess() {
  // When its channel closes, the init ends every process in the sandbox and then itself.
  shutdown(channel_.get(), SHUT_RDWR);
  channel_ = Descriptor();
  if (child_ < 0) return;
  // An init that never reported that it was ready may be hanging, so it is killed. But a bwrap that is killed
  // while it starts can leave its child waiting for ever, so bwrap first gets a second to end by itself.
  if (!ready_ && !(is_by_bwrap_ && ends_soon(child_))) kill(child_, SIGKILL);
  // Once the command has ended, so have its processes. All that is left is for the kernel to take the mounts
  // down, which for a layer can take seconds.
  waitpid(child_, nullptr, has_run_ && has_layer_ ? WNOHANG : 0);
  // A signal that has become pending since the command ended, such as the SIGPIPE from a warning to a closed
  // pipe, must not replace the command's status by killing dshc.
  if (has_run_) signals_->discard();
}

// mount() and confine() ignore a failure to send: the init has then ended, and await_ready() says why.

void InitProcess::mount(Mounts mounts) {
  has_layer_ = !mounts.layer.trees.empty();
  send_payload(channel_.get(), Message::kMounts, serialised(std::move(mounts)));
}

void InitProcess::confine(Confinement confinement) {
  if (!signals_) signals_.emplace();
  send_payload(channel_.get(), Message::kConfinement, serialised(std::move(confinement)));
}

Availability InitProcess::await_ready() {
  constexpr int kSliceMs = 100;
  // The limit is generous because bwrap's time grows with the square of its binds: a thousand take seconds.
  constexpr int kLimitMs = 60'000;
  constexpr int kHoldSignalsMs = 500;
  pollfd channel{channel_.get(), POLLIN, 0};
  for (int waited = 0; poll(&channel, 1, kSliceMs) == 0; waited += kSliceMs) {
    if (waited >= kLimitMs) return {false, "it did not start within a minute"};
    // Signals are held until the command starts. After a while, let one abort the launch, so that Ctrl-C
    // works if bwrap hangs.
    sigset_t pending;
    sigpending(&pending);
    const auto is_pending = [&](int number) { return sigismember(&pending, number) == 1; };
    if (waited >= kHoldSignalsMs &&
        std::ranges::any_of(std::array{SIGINT, SIGTERM, SIGHUP, SIGQUIT}, is_pending)) {
      signals_->discard();
      throw Failure("interrupted while the sandbox was starting");
    }
  }
  Message message{};
  ready_ = receive(channel_.get(), &message, sizeof message) && message.kind == Message::kReady;
  if (ready_) return {true};
  if (message.kind == Message::kFailed) throw Failure(receive_payload(channel_.get(), message).value_or(""));
  const std::string said = contents_of(setup_errors_);
  return {false,
          said.empty() ? "it ended without starting anything" : abbreviated(said.substr(0, said.find('\n')))};
}

bool InitProcess::pass_on_errors() {
  std::array<char, 16384> buffer{};
  const ssize_t size = read(errors_.get(), buffer.data(), buffer.size());
  if (size == 0 || (size > 0 && !streams_.errors({buffer.data(), static_cast<std::size_t>(size)})))
    errors_ = Descriptor();
  return size > 0;
}

Ending InitProcess::run(Job job, unsigned timeout) {
  const ForegroundGroup foreground;
  std::optional<TimeLimit> limit;
  if (timeout != 0) limit.emplace(timeout);
  job.signal_mask = signals_->original_mask();
  if (!send_payload(channel_.get(), Message::kJob, serialised(std::move(job))))
    throw Failure("the sandbox ended before the command could start");

  const auto is_late = [&] { return limit && limit->has_passed(); };
  bool is_out_of_time = false;
  Message message{Message::kReady};
  while (message.kind != Message::kEnded && message.kind != Message::kNotExecuted) {
    const auto [has_message, has_errors] = signals_->wait(channel_.get(), errors_.get());
    if (has_errors) pass_on_errors();
    for (int number = 0; (number = signals_->take()) != 0;) {
      // The deadline's own SIGCONT must not reach a stopped command, which would go on until it is killed.
      if (number != SIGCHLD && !is_late()) send(channel_.get(), {Message::kSignal, number});
    }
    if (is_late() && !std::exchange(is_out_of_time, true)) send(channel_.get(), {Message::kSignal, SIGKILL});
    if (!has_message) continue;
    // If the channel closes without a status, the init was killed, and the command with it.
    if (!receive(channel_.get(), &message, sizeof message)) {
      message = {Message::kEnded, W_EXITCODE(0, SIGKILL)};
      // The command's processes may outlive a killed init for a moment. They are gone once dshc's child has
      // ended, so wait for that.
      siginfo_t ended{};
      waitid(P_PID, static_cast<id_t>(child_), &ended, WEXITED | WNOWAIT);
    }
    if (message.kind == Message::kStopped && !is_out_of_time) stop_with(message.value);
  }
  has_run_ = true;
  while (pass_on_errors()) continue;
  foreground.take_back();
  if (message.kind == Message::kNotExecuted)
    return {Ending::Cause::kNotExecuted, shell_status(message.value)};
  return ending_of(message.value, is_out_of_time);
}

std::string InitProcess::output() const { return output_ ? contents_of(output_) : ""; }

std::vector<Denial> InitProcess::denials() const { return read_denials(denials_); }

void InitProcess::pause(bool is_paused) const {
  // A process stops only when it next runs, and may finish a read or a write first.
  constexpr int kStoppingMs = 100;
  if (send(channel_.get(), {Message::kPause, is_paused ? 1 : 0}) && is_paused) poll(nullptr, 0, kStoppingMs);
}

AttemptLog InitProcess::attempts() const { return read_attempts(denials_); }

}  // namespace dshc::runtime
