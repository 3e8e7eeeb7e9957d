// Replacing a file atomically: the new contents are written beside it, and renamed over it.
#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>
#include <optional>
#include <utility>

#include "grammar/support/text.hpp"
#include "runtime/platform/console.hpp"
#include "runtime/platform/file_failures.hpp"
#include "runtime/platform/posix/descriptor.hpp"
#include "runtime/platform/posix/files.hpp"

namespace dshc::platform {
namespace {

[[noreturn]] void fail_to_write(const std::string& path, int error) {
  if (error != EDQUOT) throw write_failure(path, SystemError(error));
  throw write_failure(path, SystemError(error), "free some space");
}

/// Opens a device or a pipe. A blocking open of a named pipe that nobody reads would wait for ever, so this
/// tries a non-blocking one until the timeout.
Descriptor open_special(const std::string& path) {
  constexpr int kRetryMs = 20;
  for (int waited = 0; waited < kPipeTimeoutMs; waited += kRetryMs) {
    Descriptor file(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NONBLOCK));
    if (file && fcntl(file.get(), F_SETFL, O_APPEND) == 0) return file;
    std::error_code ignored;
    if (const int error = errno; error != ENXIO || !std::filesystem::is_fifo(path, ignored))
      fail_to_write(path, error);
    usleep(kRetryMs * 1000);
  }
  throw Failure(sformat("cannot write `{}`: it is a pipe that nothing reads", path),
                "name a file, or start the reader first");
}

mode_t current_umask() {
  // The mask can be read only by setting it.
  const mode_t mask = umask(0);
  umask(mask);
  return mask;
}

/// For what cannot be replaced, such as standard output or a pipe. The bytes are held until commit().
class StagedStream final : public StagedFile {
 public:
  StagedStream(std::string path, std::string bytes) : path_(std::move(path)), bytes_(std::move(bytes)) {}

  void commit() override {
    if (path_ == "-") return write_output(bytes_);
    const Descriptor file = open_special(path_);
    if (!write_fully(file.get(), bytes_)) fail_to_write(path_, errno);
  }

 private:
  std::string path_;
  std::string bytes_;
};

class StagedRegularFile final : public StagedFile {
 public:
  /// `path` is for messages; `destination` is the file that it leads to, and has the status `existing`.
  StagedRegularFile(std::string path, std::string destination, std::string bytes,
                    const std::optional<struct stat>& existing, std::shared_ptr<void> uninterrupted)
      : uninterrupted_(std::move(uninterrupted)),
        path_(std::move(path)),
        destination_(std::move(destination)),
        temporary_((std::filesystem::path(destination_).parent_path() / ".dshc-XXXXXX").string()) {
    const Descriptor file(mkstemp(temporary_.data()));
    if (!file) fail_to_write(path_, errno);
    const bool written = write_fully(file.get(), bytes);
    // The owner comes before the mode, since changing it clears the set-id bits.
    if (written && existing && fchown(file.get(), existing->st_uid, existing->st_gid) != 0)
      in_place_ = std::move(bytes);
    const auto mode = static_cast<mode_t>(existing ? existing->st_mode & 07777U : 0666U & ~current_umask());
    if (written && (in_place_ || fchmod(file.get(), mode) == 0) && fsync(file.get()) == 0) return;
    const int error = errno;
    unlink(temporary_.c_str());
    fail_to_write(path_, error);
  }

  StagedRegularFile(const StagedRegularFile&) = delete;
  StagedRegularFile& operator=(const StagedRegularFile&) = delete;
  ~StagedRegularFile() override {
    if (!temporary_.empty()) unlink(temporary_.c_str());
  }

  void commit() override {
    if (in_place_) return overwrite(*in_place_);
    if (rename(temporary_.c_str(), destination_.c_str()) != 0) fail_to_write(path_, errno);
    temporary_.clear();
  }

 private:
  /// Only root can give a file away, so another user's file keeps its owner only if it is overwritten. The
  /// temporary file has held the space for that until now.
  void overwrite(const std::string& bytes) {
    unlink(std::exchange(temporary_, "").c_str());
    const Descriptor file(open(destination_.c_str(), O_WRONLY | O_CLOEXEC));
    if (!file || !write_fully(file.get(), bytes) ||
        ftruncate(file.get(), static_cast<off_t>(bytes.size())) != 0 || fsync(file.get()) != 0)
      fail_to_write(path_, errno);
  }

  std::shared_ptr<void> uninterrupted_;
  /// The new contents, if the temporary file could not be given the destination's owner.
  std::optional<std::string> in_place_;
  std::string path_;
  std::string destination_;
  /// Empty once it has been renamed.
  std::string temporary_;
};

}  // namespace

std::unique_ptr<StagedFile> stage_file(const std::string& path, std::string bytes,
                                       std::shared_ptr<void> uninterrupted) {
  if (path == "-") return std::make_unique<StagedStream>(path, std::move(bytes));
  if (path.empty()) fail_to_write(path, ENOENT);
  struct stat existing {};
  const bool exists = stat(path.c_str(), &existing) == 0;
  // A name that is too long, say, would otherwise fail only when other files have been committed.
  if (!exists && errno != ENOENT) fail_to_write(path, errno);
  if (!exists)
    return std::make_unique<StagedRegularFile>(path, path, std::move(bytes), std::nullopt,
                                               std::move(uninterrupted));
  if (S_ISDIR(existing.st_mode)) fail_to_write(path, EISDIR);
  // Renaming needs no permission on the file itself, and would replace one that the user has made read-only.
  if (access(path.c_str(), W_OK) != 0) fail_to_write(path, errno);
  // /dev/stdout may lead to a regular file that a shell has opened. Replacing that would lose the shell's
  // output.
  if (!S_ISREG(existing.st_mode) || path.starts_with("/dev/std") || path.starts_with("/dev/fd/"))
    return std::make_unique<StagedStream>(path, std::move(bytes));
  std::error_code ignored;
  return std::make_unique<StagedRegularFile>(path, std::filesystem::canonical(path, ignored).string(),
                                             std::move(bytes), existing, std::move(uninterrupted));
}

}  // namespace dshc::platform
