#include "runtime/seatbelt/process_group.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>

#include "runtime/platform/posix/system_calls.hpp"

namespace dshc::runtime {
namespace {

[[noreturn]] void lead_until_closed(int lifeline) noexcept {
  // The group gets the terminal's signals, and its leader has to outlast them.
  block_all_signals();
  if (setpgid(0, 0) != 0) _exit(kLaunchFailed);
  wait_until_closed(lifeline);
  kill(-getpid(), SIGKILL);
  _exit(0);
}

}  // namespace

ProcessGroup::ProcessGroup() {
  auto [reader, writer] = make_pipe();
  leader_ = must(fork(), "start a process");
  if (leader_ == 0) lead_until_closed(reader.get());
  lifeline_ = std::move(writer);
  // The leader does the same, but the group has to exist when this returns.
  setpgid(leader_, leader_);
}

ProcessGroup::~ProcessGroup() {
  kill(-leader_, SIGKILL);
  end_child(leader_);
}

TerminalLoan::TerminalLoan() : terminal_(open("/dev/tty", O_RDONLY | O_CLOEXEC)) {}

bool TerminalLoan::lend_to(pid_t group) {
  const bool lent =
      terminal_ && tcgetpgrp(terminal_.get()) == getpgrp() && tcsetpgrp(terminal_.get(), group) == 0;
  is_lent_ |= lent;
  return lent;
}

bool TerminalLoan::take_back() {
  if (is_lent_) tcsetpgrp(terminal_.get(), getpgrp());
  return std::exchange(is_lent_, false);
}

}  // namespace dshc::runtime
