#include "runtime/platform/linux/signals.hpp"

#include <poll.h>
#include <sys/signalfd.h>

#include "runtime/platform/posix/system_calls.hpp"

namespace dshc::runtime {

Signals::Signals() {
  sigset_t all;
  sigfillset(&all);
  // dshc may have inherited SIGCHLD as ignored. The kernel would then reap children itself, and their status
  // would be lost.
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  sigprocmask(SIG_BLOCK, &all, &original_);
  descriptor_ = Descriptor(must(signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK), "watch for signals"));
}

Signals::~Signals() { sigprocmask(SIG_SETMASK, &original_, nullptr); }

int Signals::take() const {
  signalfd_siginfo signal{};
  return read(descriptor_.get(), &signal, sizeof signal) == sizeof signal ? static_cast<int>(signal.ssi_signo)
                                                                          : 0;
}

void Signals::discard() const {
  while (take() != 0) continue;
}

std::array<bool, 2> Signals::wait(int channel, int other) const {
  std::array<pollfd, 3> watched{{{channel, POLLIN, 0}, {other, POLLIN, 0}, {descriptor_.get(), POLLIN, 0}}};
  poll(watched.data(), watched.size(), -1);
  return {watched[0].revents != 0, watched[1].revents != 0};
}

}  // namespace dshc::runtime
