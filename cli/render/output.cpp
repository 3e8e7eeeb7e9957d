#include "cli/render/output.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "compiler/files/descriptor.hpp"
#include "grammar/diagnostics/diagnostic.hpp"
#include "grammar/support/text.hpp"

namespace dshc::cli {
namespace {

[[noreturn]] void fail(const std::string& path, int error) {
  throw Failure(sformat("cannot write `{}`: {}", path, std::strerror(error)),
                error == ENOENT                      ? "create its directory first"
                : error == ENOSPC || error == EDQUOT ? "free some space"
                                                     : "choose a file that can be written");
}

/// A named pipe that nobody reads would be waited on for ever.
Descriptor open_special(const std::string& path) {
  constexpr int kRetryMs = 20;
  for (int waited = 0; waited < kPipeTimeoutMs; waited += kRetryMs) {
    Descriptor file(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NONBLOCK));
    if (file && fcntl(file.get(), F_SETFL, O_APPEND) == 0) return file;
    std::error_code ignored;
    if (const int error = errno; error != ENXIO || !std::filesystem::is_fifo(path, ignored))
      fail(path, error);
    usleep(kRetryMs * 1000);
  }
  throw Failure(sformat("cannot write `{}`: it is a pipe that nothing reads", path),
                "name a file, or start the reader first");
}

}  // namespace

void print(std::string_view text, Stream stream) {
  // If standard error is gone, there is nowhere left to say so.
  if (!write_fully(static_cast<int>(stream), text) && stream == Stream::kOut) {
    throw Failure(sformat("cannot write to standard output: {}", std::strerror(errno)));
  }
}

void exit_at_once(int status) {
#ifdef DSHC_SANITIZED
  // This looks for leaks.
  std::exit(status);
#else
  _exit(status);
#endif
}

void show_status(const std::string& line) {
  static std::size_t shown = 0;
  if (isatty(STDERR_FILENO) == 0) return;
  // Spaces, since not every terminal can erase.
  print("\r" + std::string(shown, ' ') + "\r" + line, Stream::kErr);
  shown = line.size();
}

Style::Style(Stream stream) {
  const char* no_colour = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  enabled_ = (no_colour == nullptr || *no_colour == '\0') &&
             (terminal == nullptr || std::strcmp(terminal, "dumb") != 0) &&
             isatty(static_cast<int>(stream)) != 0;
}

std::string Style::operator()(Colour colour, std::string_view text) const {
  return enabled_ ? sformat("\x1b[{}m{}\x1b[0m", static_cast<int>(colour), text) : std::string(text);
}

std::size_t screen_width() {
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col >= 40 ? size.ws_col : 100;
}

StagedFile::StagedFile(std::string path, std::string contents)
    : path_(std::move(path)), contents_(std::move(contents)) {
  if (path_ == "-") return;
  if (path_.empty()) fail(path_, ENOENT);
  struct stat earlier {};
  const bool exists = stat(path_.c_str(), &earlier) == 0;
  if (exists && S_ISDIR(earlier.st_mode)) fail(path_, EISDIR);
  if (exists && access(path_.c_str(), W_OK) != 0) fail(path_, errno);
  if (exists && (!S_ISREG(earlier.st_mode) || path_.starts_with("/dev/std") || path_.starts_with("/dev/fd/")))
    return;

  // A link stays a link, and its target is replaced.
  std::error_code ignored;
  destination_ = exists ? std::filesystem::canonical(path_, ignored).string() : path_;
  std::string temporary = (std::filesystem::path(destination_).parent_path() / ".dshc-XXXXXX").string();
  const Descriptor file(mkstemp(temporary.data()));
  if (!file) fail(path_, errno);
  const mode_t mask = umask(0);
  umask(mask);
  if (!write_fully(file.get(), contents_) ||
      fchmod(file.get(), exists ? earlier.st_mode & 0777U : 0666U & ~mask) != 0 || fsync(file.get()) != 0) {
    const int error = errno;
    unlink(temporary.c_str());
    fail(path_, error);
  }
  temporary_ = std::move(temporary);
}

StagedFile::~StagedFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void StagedFile::commit() {
  if (path_ == "-") return print(contents_);
  if (temporary_.empty()) {
    const Descriptor file = open_special(path_);
    if (!write_fully(file.get(), contents_)) fail(path_, errno);
  } else if (rename(temporary_.c_str(), destination_.c_str()) != 0) {
    fail(path_, errno);
  }
  temporary_.clear();
}

}  // namespace dshc::cli
