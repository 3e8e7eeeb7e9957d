// Waits for a command that runs in a process group of its own, and makes signals, the terminal and job
// control work as if it ran in dshc's place.
#pragma once

#include "runtime/launch/sandbox.hpp"
#include "runtime/proxy/asio.hpp"
#include "runtime/seatbelt/process_group.hpp"
// These have to follow asio.hpp.
#include <asio/posix/stream_descriptor.hpp>
#include <asio/signal_set.hpp>
#include <asio/steady_timer.hpp>

namespace dshc::runtime {

class Supervisor {
 public:
  /// `command` is a child of dshc, in the process group `group`. From now on, signals are caught for it.
  Supervisor(asio::io_context& context, pid_t command, pid_t group);

  /// Puts the command in the foreground now, and not only when it first uses the terminal.
  void lend_terminal();
  /// Gives `receiver` what comes through `pipe`; see Streams::errors.
  void pass_on(Descriptor pipe, std::function<bool(std::string_view)> receiver);
  void kill_after(unsigned seconds);

  /// Runs the context until the command has ended.
  Ending wait();
  /// After wait(): passes on what is left in the pipe.
  void pass_on_rest();

 private:
  void await_signal();
  void await_errors();
  /// Says whether there was anything to pass on.
  bool pass_on_some();
  void relay(int signal) const;
  void reap();
  void follow_stop(int signal);
  /// A shell leaves the group that it was started in for one of its own.
  [[nodiscard]] pid_t current_group() const;

  asio::io_context& context_;
  pid_t command_;
  pid_t group_;
  asio::signal_set signals_;
  asio::steady_timer timer_;
  asio::posix::stream_descriptor errors_;
  std::function<bool(std::string_view)> receiver_;
  TerminalLoan terminal_;
  /// Whether the command should be in the foreground whenever dshc would be.
  bool wants_terminal_ = false;
  /// How many handlers that refer to this object the context holds.
  int pending_handlers_ = 0;
  bool has_time_limit_ = false;
  bool is_out_of_time_ = false;
  std::optional<Ending> ending_;
};

}  // namespace dshc::runtime
