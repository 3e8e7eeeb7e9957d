#include "runtime/platform/linux/system_calls.hpp"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "grammar/diagnostics/diagnostic.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::runtime {

long must(long result, std::string_view what) {
  if (result < 0) throw Failure(sformat("cannot {}: {}", what, std::strerror(errno)));
  return result;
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
  // close_range came with Linux 5.9. On an older kernel the loop below closes each possible descriptor.
  const bool closed_rest = syscall(SYS_close_range, last_kept + 1, ~0U, 0) == 0;
  const long end = closed_rest ? last_kept + 1 : sysconf(_SC_OPEN_MAX);
  for (int descriptor = 3; descriptor < end; ++descriptor) {
    if (std::ranges::count(keep, descriptor) == 0) close(descriptor);
  }
  for (const int descriptor : keep) fcntl(descriptor, F_SETFD, 0);
}

long drop_capabilities() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> none{};
  return syscall(SYS_capset, &header, none.data());
}

Descriptor memory_file() {
  return Descriptor(static_cast<int>(must(memfd_create("dshc", MFD_CLOEXEC), "make a temporary file")));
}

std::string contents_of(const Descriptor& file) {
  constexpr off_t kMost = off_t{16} << 20U;
  std::string text(static_cast<std::size_t>(std::clamp<off_t>(lseek(file.get(), 0, SEEK_END), 0, kMost)),
                   '\0');
  text.resize(static_cast<std::size_t>(
      must(pread(file.get(), text.data(), text.size(), 0), "read a temporary file")));
  return text;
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
  must(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

void end_child(pid_t child) {
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
}

Helper::Helper(const std::vector<std::string>& command) {
  auto [reader, writer] = make_pipe();
  output_ = std::move(reader);
  const std::vector<char*> arguments = pointers_to(command);
  const std::vector<char*> no_variables = pointers_to({});
  process_ = static_cast<pid_t>(must(fork(), sformat("start `{}`", command.front())));
  if (process_ != 0) return;
  dup2(writer.get(), STDOUT_FILENO);
  // Asio does not make its sockets close on exec.
  close_others({});
  execve(arguments.front(), arguments.data(), no_variables.data());
  exit_child(kLaunchFailed, sformat("cannot start `{}`: {}", command.front(), std::strerror(errno)));
}

Helper::~Helper() { end_child(process_); }

int shell_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

void exit_child(int status, const std::string& message) {
  write_fully(STDERR_FILENO, "dshc: " + printable(message) + "\n");
  _exit(status);
}

}  // namespace dshc::runtime
