#include "runtime/posix/terminal.hpp"

#include <fcntl.h>
#include <sys/select.h>
#include <termios.h>

#include <array>
#include <chrono>
#include <csignal>

#include "grammar/support/text.hpp"
#include "runtime/platform/posix/descriptor.hpp"

namespace dshc::runtime {
namespace {

using Clock = std::chrono::steady_clock;

/// For as long as it lives, Ctrl-C and its like end a wait rather than dshc, so that the audit log records
/// the refusal.
class InterruptibleWait {
 public:
  InterruptibleWait() {
    sigset_t caught;
    sigemptyset(&caught);
    for (const int number : kSignals) sigaddset(&caught, number);
    // They are blocked except within pselect, or one that came just before it would go unnoticed.
    sigprocmask(SIG_BLOCK, &caught, &usual_mask_);
    struct sigaction nothing {};
    nothing.sa_handler = [](int /*number*/) {};
    for (std::size_t i = 0; i < kSignals.size(); ++i)
      sigaction(kSignals.at(i), &nothing, &usual_actions_.at(i));
  }
  InterruptibleWait(const InterruptibleWait&) = delete;
  InterruptibleWait& operator=(const InterruptibleWait&) = delete;
  ~InterruptibleWait() {
    sigprocmask(SIG_SETMASK, &usual_mask_, nullptr);
    for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &usual_actions_[i], nullptr);
  }

  /// Positive once `descriptor` can be read, 0 at the deadline, and negative after a signal. This uses
  /// pselect because macOS cannot poll /dev/tty.
  [[nodiscard]] int for_input(int descriptor, Clock::time_point deadline) const {
    constexpr std::int64_t kNanoseconds = 1'000'000'000;
    const std::int64_t left =
        std::max<std::int64_t>(std::chrono::nanoseconds(deadline - Clock::now()).count(), 0);
    const timespec limit{left / kNanoseconds, left % kNanoseconds};
    fd_set readable;
    FD_ZERO(&readable);
    FD_SET(descriptor, &readable);
    // The proxy, which may ask too, usually has them blocked.
    sigset_t mask = usual_mask_;
    for (const int number : kSignals) sigdelset(&mask, number);
    return pselect(descriptor + 1, &readable, nullptr, nullptr, &limit, &mask);
  }

 private:
  static constexpr std::array kSignals{SIGINT, SIGQUIT, SIGTSTP, SIGHUP, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

  sigset_t usual_mask_{};
  std::array<struct sigaction, kSignals.size()> usual_actions_{};
};

}  // namespace

TerminalReply read_line_at_terminal(const std::string& prompt, unsigned timeout) {
  const Descriptor terminal(open("/dev/tty", O_RDWR | O_CLOEXEC));
  if (!terminal || terminal.get() >= FD_SETSIZE)
    return {std::nullopt, "there is no terminal to ask at, and no `--approver`"};
  if (tcgetpgrp(terminal.get()) != getpgrp())
    return {std::nullopt, "dshc is in the background of its terminal, and cannot ask"};

  const InterruptibleWait wait;
  // Discard what was typed ahead, which is no answer to this question. Also reset the text attributes, since
  // an earlier command may have switched to invisible text.
  tcflush(terminal.get(), TCIFLUSH);
  if (!write_fully(terminal.get(), "\x1b[0m" + prompt))
    return {std::nullopt, "the terminal cannot be written to"};

  const auto deadline = Clock::now() + std::chrono::seconds(timeout);
  std::string line;
  while (!line.ends_with('\n') && !line.ends_with('\r')) {
    const int ready = wait.for_input(terminal.get(), deadline);
    char typed = 0;
    if (ready > 0 && read(terminal.get(), &typed, 1) == 1) {
      line.append(typed != 0 ? 1 : 0, typed);
      continue;
    }
    write_fully(terminal.get(), "\n");
    return {std::nullopt, ready < 0    ? "the question was interrupted"
                          : ready == 0 ? sformat("there was no answer within {} s", timeout)
                                       : "there was no answer"};
  }
  return {line};
}

}  // namespace dshc::runtime
