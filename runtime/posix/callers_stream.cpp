#include "runtime/posix/callers_stream.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <array>
#include <climits>

#include "grammar/support/text.hpp"
#include "runtime/platform/posix/system_calls.hpp"
#include "runtime/posix/ignored_signal.hpp"

namespace dshc::runtime {
namespace {

/// What the system gives as the path of an open file. For a pipe or a socket, that does not start with a
/// slash.
std::string path_of_descriptor(int descriptor) {
  std::array<char, PATH_MAX + 1> path{};
#ifdef F_GETPATH
  fcntl(descriptor, F_GETPATH, path.data());
#else
  checked(readlink(sformat("/proc/self/fd/{}", descriptor).c_str(), path.data(), PATH_MAX));
#endif
  return path.data();
}

class InheritedStream final : public CallersStream {
 public:
  /// Throws an Error whose message is only the cause.
  explicit InheritedStream(int descriptor) : descriptor_(descriptor) {
    struct stat own {};
    if (fstat(descriptor, &own) != 0) throw Failure("it is not open");
    if ((fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY) throw Failure("it is open only for reading");
    if (is_standard_stream(own)) throw Failure("the command would inherit it as a standard stream");
    const std::string path = path_of_descriptor(descriptor);
    if (!S_ISREG(own.st_mode)) {
      if (path.starts_with('/')) throw Failure(sformat("the command might open `{}` too", path));
    } else if (own.st_nlink != 0) {
      struct stat named {};
      if (own.st_nlink > 1 || lstat(path.c_str(), &named) != 0 || named.st_ino != own.st_ino)
        throw Failure("its file has another name, which could not be protected");
      path_ = path;
    }
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  }

  [[nodiscard]] std::optional<std::string> path() const override { return path_; }

  void write(std::string_view bytes) override {
    const IgnoredSignal closed_pipe(SIGPIPE);
    while (!bytes.empty()) {
      // The caller may have made the descriptor non-blocking.
      pollfd writable{descriptor_, POLLOUT, 0};
      poll(&writable, 1, -1);
      const ssize_t size = ::write(descriptor_, bytes.data(), bytes.size());
      if (size >= 0) bytes.remove_prefix(static_cast<std::size_t>(size));
      if (size < 0 && errno != EINTR && errno != EAGAIN) throw SystemError(errno);
    }
  }

 private:
  int descriptor_;
  std::optional<std::string> path_;
};

}  // namespace

std::unique_ptr<CallersStream> adopt_callers_stream(int descriptor) {
  try {
    return std::make_unique<InheritedStream>(descriptor);
  } catch (const Error& error) {
    throw Failure(
        sformat("cannot report on descriptor {}: {}", descriptor, error.message()),
        sformat("give dshc a pipe, a socket or a file of its own there, as with `{}>FILE`", descriptor));
  }
}

}  // namespace dshc::runtime
