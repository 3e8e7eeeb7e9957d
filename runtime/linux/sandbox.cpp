#include "runtime/linux/sandbox.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <sched.h>
#include <cstring>
#include <filesystem>

#include "grammar/support/text.hpp"
#include "runtime/linux/sandbox_init.hpp"
#include "runtime/platform/linux/system_calls.hpp"

namespace dshc::runtime {
namespace {

Descriptor paired_with(Descriptor& near_end) {
  std::array<int, 2> ends{};
  must(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "make a socket pair");
  near_end = Descriptor(ends[0]);
  return Descriptor(ends[1]);
}

/// Stops this process as the command has stopped, so that the caller's shell sees a stopped job.
void stop_with(int number) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, number);
  static_cast<void>(raise(number));
  sigprocmask(SIG_UNBLOCK, &one, nullptr);
  sigprocmask(SIG_BLOCK, &one, nullptr);
}

/// A shell inside takes the terminal, and from its own namespace cannot name the group to give it back to.
class Foreground {
 public:
  Foreground()
      : terminal_(open("/dev/tty", O_RDONLY | O_CLOEXEC)),
        ours_(terminal_ && tcgetpgrp(terminal_.get()) == getpgrp()) {}

  void take_back() const {
    const pid_t holder = ours_ ? tcgetpgrp(terminal_.get()) : 0;
    if (holder > 0 && kill(-holder, 0) != 0 && errno == ESRCH) tcsetpgrp(terminal_.get(), getpgrp());
  }

 private:
  Descriptor terminal_;
  bool ours_;
};

}  // namespace

OwnProgram::OwnProgram()
    : file_(static_cast<int>(
          must(open("/proc/self/exe", O_PATH | O_CLOEXEC), "find dshc's own file in /proc"))) {
  path_ = std::filesystem::read_symlink("/proc/self/exe").string();
}

Sandbox::Sandbox(const std::optional<Bwrap>& bwrap, const OwnProgram& program, Streams streams)
    : streams_(std::move(streams)), bwrap_errors_(memory_file()) {
  const Descriptor far_end = paired_with(channel_);
  const Descriptor far_supply = paired_with(supply_);
  Descriptor writer;
  if (streams_.errors) {
    std::tie(errors_, writer) = make_pipe();
    fcntl(errors_.get(), F_SETFL, O_NONBLOCK);
  }
  const Descriptor errors(fcntl(writer ? writer.get() : STDERR_FILENO, F_DUPFD_CLOEXEC, 0));
  const auto redirect = [&] {
    if (streams_.input >= 0) dup2(streams_.input, STDIN_FILENO);
    if (streams_.output >= 0) dup2(streams_.output, STDOUT_FILENO);
  };
  if (!bwrap) {
    child_ = static_cast<pid_t>(must(fork(), "start a process"));
    if (child_ != 0) return;
    redirect();
    run_sandbox_init(far_end.get(), far_supply.get(), errors.get());
  }

  // bwrap inherits blocked signals, so that Ctrl-C is the command's to handle, and no environment, which
  // the command could read in /proc.
  const Descriptor far_options = paired_with(options_);
  const std::vector<int> kept{far_options.get(), far_end.get(), far_supply.get(), errors.get(),
                              program.descriptor()};
  const std::vector<std::string> command{bwrap->path,
                                         "--args",
                                         std::to_string(kept[0]),
                                         "--",
                                         bwrap->init,
                                         kSandboxInitCommand,
                                         std::to_string(kept[1]),
                                         std::to_string(kept[2]),
                                         std::to_string(kept[3])};
  const std::vector<char*> arguments = pointers_to(command);
  child_ = start_in_place([&] {
    redirect();
    dup2(bwrap_errors_.get(), STDERR_FILENO);
    if (std::ranges::all_of(bwrap->namespaces, [](int each) { return setns(each, 0) == 0; })) {
      close_others(kept);
      execve(arguments.front(), arguments.data(), &arguments.back());
    }
    write_fully(STDERR_FILENO, std::strerror(errno));
  });
  signals_.reset();
}

void Sandbox::configure(const bwrap::Options& options) {
  signals_ = std::make_unique<const Signals>();
  const std::string bytes = bwrap::as_args(options);
  // With only some of them the sandbox would be another. One that has ended by itself says why in
  // start_error().
  if (::send(options_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) != std::ssize(bytes))
    kill(child_, SIGKILL);
  options_ = Descriptor();
}

Sandbox::~Sandbox() {
  // A sandbox init whose channel closes ends everything; a bwrap that never got that far may be hanging.
  channel_ = Descriptor();
  if (child_ == 0) return;
  if (!ready_) kill(child_, SIGKILL);
  waitpid(child_, nullptr, 0);
}

std::optional<std::string> Sandbox::start_error() {
  // bwrap's binds take quadratic time, and a thousand of them take seconds.
  constexpr int kSliceMs = 100;
  pollfd channel{channel_.get(), POLLIN, 0};
  for (int waited = 0; poll(&channel, 1, kSliceMs) == 0; waited += kSliceMs) {
    if (waited >= 60'000) return "it did not start within a minute";
    // Signals wait for the command, but not for long.
    sigset_t pending;
    sigpending(&pending);
    if (waited >= 500 && std::ranges::any_of(std::array{SIGINT, SIGTERM, SIGHUP, SIGQUIT}, [&](int number) {
          return sigismember(&pending, number) == 1;
        })) {
      while (signals_->take() != 0) continue;
      throw Failure("interrupted while the sandbox was starting");
    }
  }
  Message message{};
  ready_ = receive(channel_.get(), &message, sizeof message) && message.kind == Message::kReady;
  if (ready_) return std::nullopt;
  const std::string said = contents_of(bwrap_errors_);
  return said.empty() ? "it ended without starting anything" : abbreviated(said.substr(0, said.find('\n')));
}

bool Sandbox::pass_on_errors() {
  std::array<char, 16384> buffer{};
  const ssize_t size = read(errors_.get(), buffer.data(), buffer.size());
  if (size == 0 || (size > 0 && !streams_.errors({buffer.data(), static_cast<std::size_t>(size)})))
    errors_ = Descriptor();
  return size > 0;
}

int Sandbox::run(Job job, unsigned timeout, const std::function<void()>& on_end) {
  const Foreground foreground;
  job.signal_mask = signals_->original_mask();
  const std::string bytes = serialised(std::move(job));
  if (!send(channel_.get(), {Message::kJob, static_cast<int>(bytes.size())}, bytes))
    throw Failure("the sandbox ended before the command could start");
  if (timeout != 0) alarm(timeout);
  Message message{Message::kReady};
  while (message.kind != Message::kEnded) {
    const auto [readable, said] = signals_->wait(channel_.get(), errors_.get());
    if (said) pass_on_errors();
    for (int number = 0; (number = signals_->take()) != 0;) {
      if (number != SIGCHLD)
        send(channel_.get(), {Message::kSignal, timeout != 0 && number == SIGALRM ? SIGKILL : number});
    }
    if (!readable) continue;
    // Only SIGKILL ends a sandbox init without a word.
    const bool spoke = receive(channel_.get(), &message, sizeof message);
    if (!spoke) message = {Message::kEnded, 128 + SIGKILL};
    if (spoke && message.kind == Message::kEnded && on_end) on_end();
    if (message.kind == Message::kStopped) stop_with(message.value);
  }
  if (timeout != 0) alarm(0);
  waitpid(std::exchange(child_, 0), nullptr, 0);
  while (pass_on_errors()) continue;
  foreground.take_back();
  while (signals_->take() != 0) continue;
  return message.value;
}

}  // namespace dshc::runtime
