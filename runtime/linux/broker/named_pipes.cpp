#include "runtime/linux/broker/named_pipes.hpp"

#include <fcntl.h>

#include <csignal>
#include <ctime>
#include <thread>

namespace dshc::runtime::broker {
namespace {

/// For as long as it lives, interrupts the system calls of the thread that made it, twenty times a second.
class Ticker {
 public:
  Ticker() {
    struct sigaction nothing {};
    nothing.sa_handler = [](int /*signal*/) {};
    sigaction(SIGRTMAX, &nothing, nullptr);
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGRTMAX;
    event._sigev_un._tid = gettid();
    checked(timer_create(CLOCK_MONOTONIC, &event, &timer_));
    constexpr timespec kInterval{0, 50'000'000};
    const itimerspec repeatedly{kInterval, kInterval};
    timer_settime(timer_, 0, &repeatedly, nullptr);
    mask(SIG_UNBLOCK);
  }
  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;
  ~Ticker() {
    mask(SIG_BLOCK);
    timer_delete(timer_);
  }

 private:
  static void mask(int how) {
    sigset_t tick;
    sigemptyset(&tick);
    sigaddset(&tick, SIGRTMAX);
    pthread_sigmask(how, &tick, nullptr);
  }

  timer_t timer_{};
};

/// Throws the SystemError with which the kernel's own open() would be interrupted, if the caller has a signal
/// pending. Once the broker has taken a call, the kernel itself ends the caller's wait only for a fatal
/// signal.
void give_way_to_signals(const Caller& caller) {
  // The kernel's ERESTARTSYS, which it turns into EINTR or a new attempt as the signal's handler asks. It
  // does so only in the thread that handles the signal.
  constexpr int kRestart = 512;
  if (!caller.is_waiting()) throw SystemError(ESRCH);
  const std::string status = caller.proc().status_of(caller.thread());
  const std::uint64_t unblocked = ~status_field(status, "SigBlk", 16);
  if ((status_field(status, "SigPnd", 16) & unblocked) != 0) throw SystemError(kRestart);
  if ((status_field(status, "ShdPnd", 16) & unblocked) != 0)
    throw SystemError(status_field(status, "Threads", 10) == 1 ? kRestart : EINTR);
}

Descriptor open_pipe(const Caller& caller, const Descriptor& pipe, int flags) {
  if (!enter_layers(caller.rulesets())) throw SystemError(errno);
  const Ticker ticker;
  for (;;) {
    Descriptor opened(openat(caller.proc().own_files(), Proc::link_to(pipe).c_str(), flags | O_CLOEXEC, 0));
    if (opened) return opened;
    if (errno != EINTR) throw SystemError(errno);
    give_way_to_signals(caller);
  }
}

}  // namespace

void open_pipe_in_background(const Caller& caller, Descriptor pipe, int flags) {
  std::thread([caller, pipe = std::move(pipe), flags] {
    try {
      // The broker closes its own descriptor before it answers. Otherwise the pipe could still have a reader
      // or a writer after the caller has closed it.
      const long number = caller.give(open_pipe(caller, pipe, flags), (flags & O_CLOEXEC) != 0, false);
      caller.answer(number);
    } catch (const SystemError& error) {
      caller.answer(-error.number);
    }
  }).detach();
}

}  // namespace dshc::runtime::broker
