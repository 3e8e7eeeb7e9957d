// Reading a whole file, pipe or standard input, without waiting for ever and without passing the size limit.
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "grammar/support/limits.hpp"
#include "grammar/support/text.hpp"
#include "runtime/platform/file_failures.hpp"
#include "runtime/platform/posix/descriptor.hpp"
#include "runtime/platform/posix/files.hpp"

namespace dshc::platform {
namespace {

std::string read_all(int descriptor, const std::string& name, std::string bytes = "") {
  std::array<char, 16384> buffer{};
  while (bytes.size() <= limits::kFileBytes) {
    const ssize_t size = read(descriptor, buffer.data(), buffer.size());
    if (size == 0) break;
    if (size < 0 && errno != EINTR) throw read_failure(name, SystemError(errno));
    if (size > 0) bytes.append(buffer.data(), static_cast<std::size_t>(size));
  }
  bytes.resize(std::min(bytes.size(), limits::kFileBytes + 1));
  return bytes;
}

/// Throws Failure if no process opens the named pipe for writing within the timeout, since a blocking read
/// would wait for ever. Finding that out may consume a byte, which is returned.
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
  if (!file || fstat(file.get(), &status) != 0) throw read_failure(path, SystemError(errno));
  const bool regular = S_ISREG(status.st_mode);
  if (regular_only && !regular) throw not_regular_failure(path);
  std::string first = S_ISFIFO(status.st_mode) ? await_writer(file.get(), path) : "";
  if (!regular) fcntl(file.get(), F_SETFL, 0);
  std::error_code ignored;
  // A file that arrives as /dev/stdin or /dev/fd/N is treated as a pipe even if it is a regular one: the path
  // does not say in which directory its `use`s are to be found.
  const bool has_directory = regular && !path.starts_with("/dev/stdin") && !path.starts_with("/dev/fd/");
  return {path, read_all(file.get(), path, std::move(first)),
          has_directory ? std::filesystem::canonical(path, ignored).string() : ""};
}

}  // namespace

Input read_file(const std::string& path, ReadRule rule) {
  if (rule == ReadRule::kAnyStream && path == "-") return {"<stdin>", read_all(STDIN_FILENO, "<stdin>")};
  return read_path(path, rule == ReadRule::kRegularFile);
}

}  // namespace dshc::platform
