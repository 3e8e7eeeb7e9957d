#include "runtime/linux/log_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>

#include "runtime/platform/posix/descriptor.hpp"

namespace dshc::runtime {
namespace {

/// Each line is a single write to a file that is open for appending, which the kernel never interleaves with
/// another process's write. No lock is taken, since a confined command that may read the log could hold it.
class AppendOnlyFile final : public LogFile {
 public:
  explicit AppendOnlyFile(Descriptor file) : file_(std::move(file)) {}

  void append(const std::string& line, bool durable) override {
    // If a crash has left the last line unfinished, end that line first.
    char last = '\n';
    const off_t end = lseek(file_.get(), 0, SEEK_END);
    if (end > 0) checked(pread(file_.get(), &last, 1, end - 1));
    const std::string bytes = (last == '\n' ? "" : "\n") + line + "\n";

    // Past `ulimit -f` the write should fail, and not raise a signal that would be passed to the command.
    const auto usual = std::signal(SIGXFSZ, SIG_IGN);
    const ssize_t written = write(file_.get(), bytes.data(), bytes.size());
    const int error = written < 0 ? errno : ENOSPC;
    // While SIGXFSZ is blocked it becomes pending even though it is ignored. Setting SIG_IGN again discards
    // it.
    for (const auto handler : {SIG_IGN, usual}) static_cast<void>(std::signal(SIGXFSZ, handler));

    if (written == std::ssize(bytes)) {
      if (durable) checked(fdatasync(file_.get()));
      return;
    }
    // Take a partial line back, unless another run has appended in the meantime.
    if (written > 0 && lseek(file_.get(), 0, SEEK_END) == end + written) {
      [[maybe_unused]] const int undone = ftruncate(file_.get(), end);
    }
    throw SystemError(error);
  }

 private:
  Descriptor file_;
};

}  // namespace

std::unique_ptr<LogFile> open_log_file(const std::string& path) {
  Descriptor file(checked(open(
      path.c_str(), O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0600)));
  // The checks are made on the open file, so that it cannot be swapped between checking and writing.
  struct stat status {};
  checked(fstat(file.get(), &status));
  if (!S_ISREG(status.st_mode)) throw Failure("it is not a regular file");
  if (status.st_uid != geteuid()) throw Failure("it belongs to another user");
  if (status.st_nlink != 1) throw Failure("it has another name, which could not be protected");
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    struct stat other {};
    if (fstat(stream, &other) == 0 && other.st_dev == status.st_dev && other.st_ino == status.st_ino)
      throw Failure("the command would inherit it as a standard stream");
  }
  char first = '{';
  if (pread(file.get(), &first, 1, 0) < 0 || (first != '{' && first != '\n'))
    throw Failure("it holds something else");
  if ((status.st_mode & 077U) != 0) checked(fchmod(file.get(), 0600));
  return std::make_unique<AppendOnlyFile>(std::move(file));
}

}  // namespace dshc::runtime
