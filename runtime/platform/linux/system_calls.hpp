// Small things that every file here needs from the kernel.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "compiler/files/descriptor.hpp"

namespace dshc::runtime {

/// dshc itself failed, and the command has not run.
inline constexpr int kLaunchFailed = 125;

/// Throws Failure, naming `what` and errno, if `result` is negative.
long must(long result, std::string_view what);

/// For exec; the strings must outlive the result.
std::vector<char*> pointers_to(const std::vector<std::string>& strings);

/// Closes every descriptor from 3 up but those in `keep`, which also survive exec.
void close_others(const std::vector<int>& keep);

/// Fills a closed standard stream with a descriptor that fails as a closed one does, so that nothing else
/// takes its number and reaches a command.
void reserve_standard_streams();

/// As far as the hard limit lets.
void raise_file_limit();

/// For the calling thread. Negative if it fails.
long drop_capabilities();

/// An anonymous regular file, and all that has been written to one, up to a limit.
Descriptor memory_file();
std::string contents_of(const Descriptor& file);

/// All that comes through a pipe, until its other end is closed.
std::string drained(const Descriptor& pipe);

/// A pipe's ends: for reading, then for writing.
std::pair<Descriptor, Descriptor> make_pipe();

/// Runs `start` in a child that shares this memory, and waits until it calls exec or ends. After fork, both
/// would pay for copying pages.
pid_t start_in_place(const std::function<void()>& start);

/// Kills it, and waits until it is gone.
void end_child(pid_t child);

/// A program whose standard output is read through a pipe. It is ended, if need be, with this object.
/// It gets no variables, since one such as LD_LIBRARY_PATH may lead to where the sandbox writes.
class Helper {
 public:
  explicit Helper(const std::vector<std::string>& command);
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;
  ~Helper();
  Descriptor release_output() { return std::move(output_); }

 private:
  Descriptor output_;
  pid_t process_ = 0;
};

/// As a shell reports a status of waitpid.
int shell_status(int wait_status);

/// Says why on standard error and ends a forked process.
[[noreturn]] void exit_child(int status, const std::string& message);

}  // namespace dshc::runtime
