#include "runtime/platform/console.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "grammar/support/error.hpp"
#include "grammar/support/text.hpp"
#include "runtime/platform/posix/descriptor.hpp"

namespace dshc::platform {

void write_output(std::string_view text) {
  if (!write_fully(STDOUT_FILENO, text))
    throw Failure(sformat("cannot write to standard output: {}", std::strerror(errno)));
}

bool write_errors(std::string_view text) { return write_fully(STDERR_FILENO, text); }

std::string read_available_input() {
  constexpr std::size_t kBlockBytes = 65536;
  std::string block(kBlockBytes, '\0');
  ssize_t size = 0;
  while ((size = read(STDIN_FILENO, block.data(), block.size())) < 0) {
    if (errno != EINTR) throw Failure(sformat("cannot read standard input: {}", std::strerror(errno)));
  }
  block.resize(static_cast<std::size_t>(size));
  return block;
}

bool is_terminal(Stream stream) {
  return isatty(stream == Stream::kOut ? STDOUT_FILENO : STDERR_FILENO) != 0;
}

std::optional<std::size_t> terminal_columns() {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) return std::nullopt;
  return size.ws_col;
}

void reserve_standard_streams() {
  // open() returns the lowest free descriptor. Each placeholder is opened for the wrong direction, so that
  // using it fails with EBADF.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

void survive_failed_writes() {
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
}

}  // namespace dshc::platform
