#include "compiler/resolve/input.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <poll.h>
#include <array>
#include <cstring>
#include <filesystem>

#include "compiler/files/descriptor.hpp"
#include "grammar/diagnostics/diagnostic.hpp"
#include "grammar/support/limits.hpp"
#include "grammar/support/text.hpp"

namespace dshc {
namespace {

[[noreturn]] void fail(const std::string& name, int error) {
  throw Failure(sformat("cannot read `{}`: {}", name, std::strerror(error)),
                error == EISDIR ? "name a policy file in it" : "check the path and its permissions");
}

std::string read_all(int descriptor, const std::string& name, std::string bytes = "") {
  std::array<char, 16384> buffer{};
  while (bytes.size() <= limits::kFileBytes) {
    const ssize_t size = read(descriptor, buffer.data(), buffer.size());
    if (size == 0) break;
    if (size < 0 && errno != EINTR) fail(name, errno);
    if (size > 0) bytes.append(buffer.data(), static_cast<std::size_t>(size));
  }
  bytes.resize(std::min(bytes.size(), limits::kFileBytes + 1));
  return bytes;
}

/// A named pipe that nobody writes to would be waited on for ever. Returns what it had to read to find out.
std::string await_writer(int pipe, const std::string& name) {
  pollfd readable{pipe, POLLIN, 0};
  char first = 0;
  if (poll(&readable, 1, kPipeTimeoutMs) != 0) return "";
  const ssize_t size = read(pipe, &first, 1);
  if (size == 0)
    throw Failure(sformat("cannot read `{}`: it is a pipe that nothing writes to", name),
                  "name a file, or start the writer first");
  return size > 0 ? std::string(1, first) : "";
}

Input read_path(const std::string& path, bool regular_only) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) fail(path, errno);
  const bool regular = S_ISREG(status.st_mode);
  if (regular_only && !regular) {
    throw Failure(sformat("cannot read `{}`: it is not a regular file", path), "name a policy file");
  }
  std::string first = S_ISFIFO(status.st_mode) ? await_writer(file.get(), path) : "";
  if (!regular) fcntl(file.get(), F_SETFL, 0);
  std::error_code ignored;
  // A file that arrives as /dev/stdin has no neighbours, even if it is a regular one.
  const bool placed = regular && !path.starts_with("/dev/stdin") && !path.starts_with("/dev/fd/");
  return {path, read_all(file.get(), path, std::move(first)),
          placed ? std::filesystem::canonical(path, ignored).string() : ""};
}

}  // namespace

Input read_input(const std::string& path) {
  return path == "-" ? Input{"<stdin>", read_all(STDIN_FILENO, "<stdin>")} : read_path(path, false);
}

Input read_regular_file(const std::string& path) { return read_path(path, true); }

}  // namespace dshc
