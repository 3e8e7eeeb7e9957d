#include "runtime/linux/broker/caller.hpp"

#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <array>
#include <climits>
#include <thread>

#include "grammar/support/text.hpp"
#include "runtime/platform/linux/open_file.hpp"

namespace dshc::runtime::broker {

namespace {

/// Retries after EINTR and ENOMEM, since the caller would wait for ever for a lost answer. Any other error
/// means that the caller has been killed.
void respond(int listener, seccomp_notif_resp response) {
  while (ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response) != 0 && (errno == EINTR || errno == ENOMEM))
    continue;
}

}  // namespace

bool Caller::read(std::uint64_t address, void* into, std::size_t size) const {
  const iovec local{into, size};
  const iovec remote{reinterpret_cast<void*>(address), size};  // NOLINT(performance-no-int-to-ptr)
  const ssize_t copied = process_vm_readv(thread_, &local, 1, &remote, 1, 0);
  if (copied >= 0) errno = EFAULT;
  return copied == static_cast<ssize_t>(size);
}

std::optional<std::string> Caller::text(std::uint64_t address) const {
  // A string may end just before memory that cannot be read, so no piece crosses the end of a page.
  constexpr std::size_t kPiece = 1024;
  std::array<char, kPiece> piece;  // NOLINT(*-member-init): read fills it
  std::string text;
  while (text.size() < PATH_MAX) {
    const std::uint64_t start = address + text.size();
    const std::string_view part(piece.data(), kPiece - start % kPiece);
    if (!read(start, piece.data(), part.size())) return std::nullopt;
    const std::size_t end = part.find('\0');
    text += part.substr(0, end);
    if (end != std::string_view::npos && text.size() < PATH_MAX) return text;
  }
  errno = ENAMETOOLONG;
  return std::nullopt;
}

Descriptor Caller::file(int descriptor) const {
  const std::string link =
      descriptor == AT_FDCWD ? sformat("{}/cwd", thread_) : sformat("{}/fd/{}", thread_, descriptor);
  Descriptor file = open_file(proc_->root(), link, O_PATH);
  if (!file && errno == ENOENT) errno = EBADF;
  return file;
}

bool Caller::is_only_path(int descriptor) const {
  // An `fdinfo` has the form of a `status`.
  const std::string info =
      read_status(open_file(proc_->root(), sformat("{}/fdinfo/{}", thread_, descriptor), O_RDONLY));
  return !info.empty() && (status_field(info, "flags", 8) & O_PATH) != 0;
}

Descriptor Caller::duplicate(int descriptor) const {
  const std::uint64_t process = status_field(proc_->status_of(thread_), "Tgid", 10);
  const Descriptor handle(static_cast<int>(syscall(SYS_pidfd_open, process, 0)));
  return Descriptor(handle ? static_cast<int>(syscall(SYS_pidfd_getfd, handle.get(), descriptor, 0)) : -1);
}

bool Caller::is_stream_socket(int descriptor) const {
  int type = SOCK_STREAM;
  socklen_t size = sizeof type;
  try {
    getsockopt(duplicate(descriptor).get(), SOL_SOCKET, SO_TYPE, &type, &size);
  } catch (const SystemError&) {
    // The caller has been killed.
  }
  return type == SOCK_STREAM;
}

bool Caller::is_waiting() const { return ioctl(listener_, SECCOMP_IOCTL_NOTIF_ID_VALID, &id_) == 0; }

long Caller::perform(const std::function<long()>& call) const {
  if (!is_waiting()) return -ESRCH;
  long result = 0;
  const auto make = [&] {
    result = enter_layers(rulesets_) ? call() : -1;
    if (result < 0) result = -errno;
  };
  // A thread cannot leave a Landlock layer, so a new thread enters them.
  rulesets_.empty() ? make() : std::thread(make).join();
  return result;
}

void Caller::answer(long result) const {
  respond(listener_, {id_, std::max(result, 0L), static_cast<std::int32_t>(std::min(result, 0L)), 0});
}

long Caller::give(const Descriptor& file, bool closes_on_exec, bool answers) const {
  seccomp_notif_addfd addition{id_, answers ? std::uint32_t{SECCOMP_ADDFD_FLAG_SEND} : 0U,
                               static_cast<std::uint32_t>(file.get()), 0,
                               closes_on_exec ? unsigned{O_CLOEXEC} : 0U};
  const int number = ioctl(listener_, SECCOMP_IOCTL_NOTIF_ADDFD, &addition);
  return number < 0 ? -errno : number;
}

void Caller::answer_with_file(const Descriptor& file, bool closes_on_exec) const {
  if (const long result = give(file, closes_on_exec, true); result < 0) answer(result);
}

void Caller::leave_to_kernel() const { respond(listener_, {id_, 0, 0, SECCOMP_USER_NOTIF_FLAG_CONTINUE}); }

}  // namespace dshc::runtime::broker
