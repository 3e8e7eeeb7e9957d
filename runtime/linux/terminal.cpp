#include "runtime/linux/terminal.hpp"

#include <fcntl.h>
#include <termios.h>

#include "grammar/support/text.hpp"
#include "runtime/platform/linux/signals.hpp"

namespace dshc::runtime {

TerminalReply read_line_at_terminal(const std::string& prompt, unsigned timeout) {
  const Descriptor terminal(open("/dev/tty", O_RDWR | O_CLOEXEC));
  if (!terminal) return {std::nullopt, "there is no terminal to ask at, and no `--approver`"};
  if (tcgetpgrp(terminal.get()) != getpgrp())
    return {std::nullopt, "dshc is in the background of its terminal, and cannot ask"};

  // Catch Ctrl-C rather than die of it, so that the audit log records the refusal.
  const Signals signals;
  // Discard what was typed ahead, which is no answer to this question. Also reset the text attributes, since
  // an earlier command may have switched to invisible text.
  tcflush(terminal.get(), TCIFLUSH);
  if (!write_fully(terminal.get(), "\x1b[0m" + prompt))
    return {std::nullopt, "the terminal cannot be written to"};

  alarm(timeout);
  std::string line;
  std::string problem;
  while (problem.empty() && !line.ends_with('\n') && !line.ends_with('\r')) {
    char typed = 0;
    if (signals.wait(terminal.get(), -1)[0] && read(terminal.get(), &typed, 1) != 1)
      problem = "there was no answer";
    line.append(typed != 0 ? 1 : 0, typed);
    for (int number = 0; (number = signals.take()) != 0;) {
      if (number == SIGALRM) problem = sformat("there was no answer within {} s", timeout);
      if (number != SIGALRM && number != SIGWINCH && number != SIGCHLD)
        problem = "the question was interrupted";
    }
  }
  alarm(0);
  if (problem.empty()) return {line};
  write_fully(terminal.get(), "\n");
  return {std::nullopt, problem};
}

}  // namespace dshc::runtime
