#include "runtime/posix/interruptible_wait.hpp"

#include <sys/select.h>

#include <algorithm>

namespace dshc::runtime {

InterruptibleWait::InterruptibleWait() {
  sigset_t caught;
  sigemptyset(&caught);
  for (const int number : kSignals) sigaddset(&caught, number);
  // They are blocked except within pselect, or one that came just before it would go unnoticed.
  sigprocmask(SIG_BLOCK, &caught, &original_mask_);
  struct sigaction nothing {};
  nothing.sa_handler = [](int /*number*/) {};
  for (std::size_t i = 0; i < kSignals.size(); ++i)
    sigaction(kSignals.at(i), &nothing, &original_actions_.at(i));
}

InterruptibleWait::~InterruptibleWait() {
  sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
  for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &original_actions_[i], nullptr);
}

int InterruptibleWait::for_input(int descriptor, std::chrono::steady_clock::time_point deadline) const {
  constexpr std::int64_t kNanoseconds = 1'000'000'000;
  const std::int64_t left = std::max<std::int64_t>(
      std::chrono::nanoseconds(deadline - std::chrono::steady_clock::now()).count(), 0);
  const timespec limit{left / kNanoseconds, left % kNanoseconds};
  fd_set readable;
  FD_ZERO(&readable);
  FD_SET(descriptor, &readable);
  // Unblock the signals during the wait even if they were blocked before, as they are when the proxy's
  // process asks.
  sigset_t mask = original_mask_;
  for (const int number : kSignals) sigdelset(&mask, number);
  // pselect is used because poll does not work on /dev/tty on macOS.
  return pselect(descriptor + 1, &readable, nullptr, nullptr, &limit, &mask);
}

bool InterruptibleWait::has_been_interrupted() {
  sigset_t pending;
  sigpending(&pending);
  return std::ranges::any_of(kSignals, [&](int number) { return sigismember(&pending, number) == 1; });
}

}  // namespace dshc::runtime
