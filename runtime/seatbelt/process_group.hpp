// The process group that a command runs in. macOS cannot list a process's descendants reliably, so a group of
// their own is what lets dshc end them.
#pragma once

#include <sys/types.h>

#include "runtime/platform/posix/descriptor.hpp"

namespace dshc::runtime {

/// A new process group, all of which is killed when this object is destroyed or dshc is killed. Its leader is
/// a process that only waits for that, and that keeps the group's number from being reused.
class ProcessGroup {
 public:
  /// Throws Failure.
  ProcessGroup();
  ProcessGroup(const ProcessGroup&) = delete;
  ProcessGroup& operator=(const ProcessGroup&) = delete;
  ~ProcessGroup();

  [[nodiscard]] pid_t id() const { return leader_; }

 private:
  /// A pipe that nothing is written to. The leader acts when it closes.
  Descriptor lifeline_;
  pid_t leader_ = 0;
};

/// Lends the controlling terminal to another process group, as a shell does for a job, and takes it back when
/// destroyed. Without a terminal it does nothing. The caller must block or ignore SIGTTOU.
class TerminalLoan {
 public:
  TerminalLoan();
  TerminalLoan(const TerminalLoan&) = delete;
  TerminalLoan& operator=(const TerminalLoan&) = delete;
  ~TerminalLoan() { take_back(); }

  /// Returns false if it cannot, as when dshc's own group is not in the foreground.
  bool lend_to(pid_t group);
  /// Says whether the terminal was lent.
  bool take_back();

 private:
  Descriptor terminal_;
  bool is_lent_ = false;
};

}  // namespace dshc::runtime
