// Helpers around the system calls for processes, signals, pipes and files.
#pragma once

#include <sys/stat.h>

#include <functional>
#include <string>
#include <vector>

#include "runtime/platform/posix/descriptor.hpp"

namespace dshc::runtime {

/// The exit status which means that dshc itself failed, and that the command has not run.
inline constexpr int kLaunchFailed = 125;

/// Throws the Failure "cannot WHAT: " with the text of errno.
[[noreturn]] void fail_to(std::string_view what);

/// Returns the result of a system call. If that is negative, calls fail_to().
template <typename Number>
Number must(Number result, std::string_view what) {
  if (result < 0) fail_to(what);
  return result;
}

/// The result of fstat(). Throws SystemError.
struct stat stat_of(int descriptor);
/// Whether standard input, output or error is open on the file that has this status.
bool is_standard_stream(const struct stat& file);

/// The null-terminated array that exec takes. The strings must outlive the result.
std::vector<char*> pointers_to(const std::vector<std::string>& strings);

/// Closes every descriptor from 3 up except those in `keep`, and lets those survive exec.
void close_others(const std::vector<int>& keep);

/// A regular file that has no name, in memory where the system offers that. Throws Failure.
Descriptor memory_file();
/// A memory_file() that holds `bytes`, ready to be read from its start.
Descriptor file_holding(std::string_view bytes);
/// The first `most` bytes of a memory_file(). Throws Failure.
std::string contents_of(const Descriptor& file, std::size_t most = std::size_t{16} << 20U);

/// Makes a file for its owner alone, or fills one anew. Follows no link. Throws Failure.
void write_private_file(const std::string& path, std::string_view bytes);

/// Reads a pipe until its other end is closed. Throws Failure.
std::string drained(const Descriptor& pipe);

/// A pipe's ends: for reading, then for writing.
std::pair<Descriptor, Descriptor> make_pipe();

void block_all_signals();
/// For a forked process that cleans up after dshc. Closes every descriptor but the reading end `pipe`, and
/// returns once the other end has been closed, which also happens if dshc is killed.
void wait_until_closed(int pipe);

/// Kills a child process, and waits until it is gone.
void end_child(pid_t child);

/// Turns a status of waitpid into a shell's: the exit status, or 128 + N for signal N.
int shell_status(int wait_status);

/// Writes `message` to standard error, and ends a forked process without running the destructors of the
/// objects that it inherited.
[[noreturn]] void exit_child(int status, const std::string& message);

}  // namespace dshc::runtime
