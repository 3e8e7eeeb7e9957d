// The thread whose system call the broker is answering. It is stopped until the answer, but its other threads
// are not, so each argument is copied out once, and only the copy is checked and used.
#pragma once

#include <cstdint>
#include <functional>

#include "runtime/linux/broker/nested_layers.hpp"
#include "runtime/linux/broker/proc.hpp"

namespace dshc::runtime::broker {

/// Where a result is empty or false, errno says why.
class Caller {
 public:
  /// `id` is that of the notification on `listener`. `rulesets` are the Landlock layers that the caller has
  /// added; see NestedLayers.
  Caller(const Proc& proc, int listener, std::uint64_t id, pid_t thread, Rulesets rulesets)
      : proc_(&proc), listener_(listener), id_(id), thread_(thread), rulesets_(std::move(rulesets)) {}

  [[nodiscard]] const Proc& proc() const { return *proc_; }
  [[nodiscard]] pid_t thread() const { return thread_; }
  [[nodiscard]] const Rulesets& rulesets() const { return rulesets_; }

  [[nodiscard]] bool read(std::uint64_t address, void* into, std::size_t size) const;
  /// Reads the NUL-terminated string at `address`, which must be shorter than PATH_MAX.
  [[nodiscard]] std::optional<std::string> text(std::uint64_t address) const;
  /// An O_PATH descriptor of the file that the caller has open as `descriptor`, which may be AT_FDCWD.
  [[nodiscard]] Descriptor file(int descriptor) const;
  /// Whether the caller opened `descriptor` with O_PATH. False if that cannot be found out.
  [[nodiscard]] bool is_only_path(int descriptor) const;
  /// The caller's open file itself, as dup() would give it. Some containers forbid this.
  [[nodiscard]] Descriptor duplicate(int descriptor) const;
  /// Also true if the type of the socket cannot be found out.
  [[nodiscard]] bool is_stream_socket(int descriptor) const;

  /// Whether the caller still waits for the answer. If not, its thread ID may have been reused.
  [[nodiscard]] bool is_waiting() const;
  /// Makes a system call for the caller, under the caller's own layers. Returns its result, or minus errno.
  long perform(const std::function<long()>& call) const;

  /// Gives the caller a descriptor of `file`, and if `answers` ends its call with that. Returns the
  /// descriptor's number, or minus errno; the caller may have no room for it.
  [[nodiscard]] long give(const Descriptor& file, bool closes_on_exec, bool answers) const;

  /// Each of these ends the caller's system call. `result` is as perform() gives it.
  void answer(long result) const;
  void answer_with_file(const Descriptor& file, bool closes_on_exec) const;
  /// Lets the call go ahead, for Landlock to decide. Its arguments may have changed, so this never enforces a
  /// deny.
  void leave_to_kernel() const;

 private:
  const Proc* proc_;
  int listener_;
  std::uint64_t id_;
  pid_t thread_;
  Rulesets rulesets_;
};

}  // namespace dshc::runtime::broker
