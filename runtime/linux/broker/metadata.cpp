// Changes a file's size, mode, owner, times or extended attributes for a caller. Landlock would allow most of
// that on any file, and a change of mode can make a git hook executable. So the broker makes or refuses each
// such call itself, wherever the file is.
#include <linux/limits.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <utime.h>

#include "runtime/linux/broker/handlers.hpp"

namespace dshc::runtime::broker {
namespace {

template <typename Value>
Value value_at(const Caller& caller, std::uint64_t address) {
  Value value{};
  if (!caller.read(address, &value, sizeof value)) throw SystemError(errno);
  return value;
}

/// The times of access and of modification that a call asks for.
std::array<timespec, 2> wanted_times(const Caller& caller, const Call& call) {
  constexpr long kMicrosecondsPerSecond = 1'000'000;
  const std::uint64_t address = call.arguments[3];
  if (address == 0) return {{{0, UTIME_NOW}, {0, UTIME_NOW}}};
  if (call.operation == Operation::kSetTimespecs) return value_at<std::array<timespec, 2>>(caller, address);
  if (call.operation == Operation::kSetSeconds) {
    const auto seconds = value_at<utimbuf>(caller, address);
    return {{{seconds.actime, 0}, {seconds.modtime, 0}}};
  }
  const auto precise = [](const timeval& time) {
    if (time.tv_usec < 0 || time.tv_usec >= kMicrosecondsPerSecond) throw SystemError(EINVAL);
    return timespec{time.tv_sec, time.tv_usec * 1000};
  };
  const auto times = value_at<std::array<timeval, 2>>(caller, address);
  return {precise(times[0]), precise(times[1])};
}

/// `link` leads to the file from the current directory.
long change_attribute(const Caller& caller, const Call& call, const std::string& link) {
  const auto name = caller.text(call.arguments[3]);
  if (!name) throw SystemError(errno);
  if (call.operation == Operation::kRemoveAttribute)
    return caller.perform([&] { return removexattr(link.c_str(), name->c_str()); });
  if (call.arguments[5] > XATTR_SIZE_MAX) throw SystemError(E2BIG);
  std::string value(call.arguments[5], '\0');
  if (!caller.read(call.arguments[4], value.data(), value.size())) throw SystemError(errno);
  return caller.perform(
      [&] { return setxattr(link.c_str(), name->c_str(), value.data(), value.size(), call.number(6)); });
}

long change(const Caller& caller, const Call& call, const File& file) {
  const int descriptor = file.descriptor.get();
  if (call.operation == Operation::kChangeOwner) {
    return caller.perform([&] {
      return fchownat(descriptor, "", static_cast<uid_t>(call.arguments[3]),
                      static_cast<gid_t>(call.arguments[4]), AT_EMPTY_PATH);
    });
  }
  if (call.operation == Operation::kSetTimespecs || call.operation == Operation::kSetTimevals ||
      call.operation == Operation::kSetSeconds) {
    const auto times = wanted_times(caller, call);
    return caller.perform([&] { return utimensat(descriptor, "", times.data(), AT_EMPTY_PATH); });
  }
  // The remaining calls take no O_PATH descriptor.
  checked(fchdir(caller.proc().own_files()));
  const std::string link = Proc::link_to(file.descriptor);
  if (call.operation == Operation::kTruncate) {
    const auto size = static_cast<off_t>(call.arguments[3]);
    rlimit limit{};
    checked(prlimit(caller.thread(), RLIMIT_FSIZE, nullptr, &limit));
    if (size > file.status.st_size && static_cast<rlim_t>(size) > limit.rlim_cur) return -EFBIG;
    return caller.perform([&] { return truncate(link.c_str(), size); });
  }
  if (call.operation != Operation::kChangeMode) return change_attribute(caller, call, link);
  if (S_ISLNK(file.status.st_mode)) return -EOPNOTSUPP;
  return caller.perform([&] { return chmod(link.c_str(), static_cast<mode_t>(call.arguments[3])); });
}

}  // namespace

void change_file(const Request& request) {
  const auto& [plan, rules, caller, call, umask] = request;
  if ((call.number(2) & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)) != 0) return caller.answer(-EINVAL);
  // The calls that take a descriptor without a path, such as fchmod, need a file that is really open.
  if (call.arguments[1] == 0 && call.number(2) == 0 && caller.is_only_path(call.number(0)))
    return caller.answer(-EBADF);
  const auto file = find_file(caller, call.number(0), call.arguments[1], call.number(2));
  if (!file) return caller.answer(-errno);
  // A standard stream may be a file of the host's /tmp, whose path looks like one in the private /tmp.
  struct stat tmp {};
  if (file->has_name() && plan.private_tmp.contains(file->path) &&
      (stat("/tmp", &tmp) != 0 || tmp.st_dev != file->status.st_dev))
    return caller.answer(-EROFS);
  // No rule is about a file without a name, such as a pipe or a deleted temporary file. But a deleted file's
  // contents may still matter to whoever has it open.
  const bool truncates = call.operation == Operation::kTruncate;
  if (file->has_name() || (truncates && file->path.starts_with('/'))) {
    for (const std::string& path : possible_paths(file->path))
      truncates ? rules.require_change(path) : rules.require(Axis::kWrite, path);
  }
  caller.answer(change(caller, call, *file));
}

}  // namespace dshc::runtime::broker
