#include "runtime/posix/log_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "runtime/platform/posix/system_calls.hpp"
#include "runtime/posix/ignored_signal.hpp"

namespace dshc::runtime {
namespace {

/// Each line is a single write to a file that is open for appending, which the kernel never interleaves with
/// another process's write. No lock is taken, since a confined command that may read the log could hold it.
class AppendOnlyFile final : public LogFile {
 public:
  explicit AppendOnlyFile(Descriptor file) : file_(std::move(file)) {}

  [[nodiscard]] Facts facts() const override {
    const struct stat own = stat_of(file_.get());
    std::string first(1, '\0');
    first.resize(
        S_ISREG(own.st_mode) ? static_cast<std::size_t>(checked(pread(file_.get(), first.data(), 1, 0))) : 0);
    return {S_ISREG(own.st_mode), own.st_uid == geteuid(), own.st_nlink, !is_standard_stream(own), first};
  }

  void make_private() override {
    if ((stat_of(file_.get()).st_mode & 077U) != 0) checked(fchmod(file_.get(), 0600));
  }

  void append(const std::string& line, bool durable) override {
    // If a crash has left the last line unfinished, end that line first.
    char last = '\n';
    const off_t end = lseek(file_.get(), 0, SEEK_END);
    if (end > 0) checked(pread(file_.get(), &last, 1, end - 1));
    const std::string bytes = (last == '\n' ? "" : "\n") + line + "\n";

    // For a write past `ulimit -f`.
    const IgnoredSignal too_large(SIGXFSZ);
    const ssize_t written = write(file_.get(), bytes.data(), bytes.size());
    const int error = written < 0 ? errno : ENOSPC;

    if (written == std::ssize(bytes)) {
      if (durable) checked(fsync(file_.get()));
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
  return std::make_unique<AppendOnlyFile>(std::move(file));
}

}  // namespace dshc::runtime
