#include "runtime/platform/posix/system_calls.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#ifdef __linux__
#include <sys/syscall.h>
#endif

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::runtime {
namespace {

/// Closes the descriptors from `first` up, if the system can do that in one call. Returns a number above
/// every descriptor that may still be open.
long close_from(int first) {
#ifdef __linux__
  // close_range came with Linux 5.9.
  return syscall(SYS_close_range, first, ~0U, 0) == 0 ? first : sysconf(_SC_OPEN_MAX);
#else
  // The limit on descriptors may be infinite here, or lower than one that is open.
  long end = first;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/dev/fd", error))
    end = std::max(end, std::strtol(entry.path().filename().c_str(), nullptr, 10) + 1);
  return error ? getdtablesize() : end;
#endif
}

}  // namespace

void fail_to(std::string_view what) { throw Failure(sformat("cannot {}: {}", what, std::strerror(errno))); }

struct stat stat_of(int descriptor) {
  struct stat status {};
  checked(fstat(descriptor, &status));
  return status;
}

bool is_standard_stream(const struct stat& file) {
  return std::ranges::any_of(std::array{STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}, [&](int stream) {
    struct stat other {};
    return fstat(stream, &other) == 0 && other.st_dev == file.st_dev && other.st_ino == file.st_ino;
  });
}

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

void close_others(const std::vector<int>& keep) {
  const int last_kept = keep.empty() ? 2 : std::max(2, *std::ranges::max_element(keep));
  const long end = close_from(last_kept + 1);
  for (int descriptor = 3; descriptor < end; ++descriptor) {
    if (std::ranges::count(keep, descriptor) == 0) close(descriptor);
  }
  for (const int descriptor : keep) fcntl(descriptor, F_SETFD, 0);
}

Descriptor memory_file() {
#ifdef __linux__
  return Descriptor(must(memfd_create("dshc", MFD_CLOEXEC), "make a temporary file"));
#else
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::tmpfile(), std::fclose);
  return Descriptor(must(file ? fcntl(fileno(file.get()), F_DUPFD_CLOEXEC, 0) : -1, "make a temporary file"));
#endif
}

Descriptor file_holding(std::string_view bytes) {
  Descriptor file = memory_file();
  must(write_fully(file.get(), bytes) ? lseek(file.get(), 0, SEEK_SET) : -1, "write a temporary file");
  return file;
}

std::string contents_of(const Descriptor& file, std::size_t most) {
  const off_t size = std::clamp<off_t>(lseek(file.get(), 0, SEEK_END), 0, static_cast<off_t>(most));
  std::string text(static_cast<std::size_t>(size), '\0');
  text.resize(static_cast<std::size_t>(
      must(pread(file.get(), text.data(), text.size(), 0), "read a temporary file")));
  return text;
}

void write_private_file(const std::string& path, std::string_view bytes) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (!file || !write_fully(file.get(), bytes)) fail_to(sformat("write `{}`", path));
}

std::string drained(const Descriptor& pipe) {
  std::string text;
  std::array<char, 4096> block{};
  while (const long size = must(read(pipe.get(), block.data(), block.size()), "read a pipe"))
    text.append(block.data(), static_cast<std::size_t>(size));
  return text;
}

std::pair<Descriptor, Descriptor> make_pipe() {
  std::array<int, 2> ends{};
  must(pipe(ends.data()), "make a pipe");
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

void block_all_signals() {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
}

void wait_until_closed(int pipe) {
  close_others({pipe});
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) close(standard);
  for (char byte = 0; read(pipe, &byte, 1) != 0;) continue;
}

void end_child(pid_t child) {
  kill(child, SIGKILL);
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
}

int shell_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

void exit_child(int status, const std::string& message) {
  write_fully(STDERR_FILENO, "dshc: " + printable(message) + "\n");
  _exit(status);
}

}  // namespace dshc::runtime
