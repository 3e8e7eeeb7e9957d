#include "runtime/linux/network/connect_watch.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "runtime/linux/broker/caller.hpp"
#include "runtime/linux/channel.hpp"
#include "runtime/platform/linux/open_file.hpp"

namespace dshc::runtime {

void ConnectWatch::add_calls(FilterBuilder& filter) { filter.notify("connect"); }

ConnectWatch::ConnectWatch(int proxy, int proc)
    : proxy_(proxy),
      proc_(proc >= 0 ? Descriptor(fcntl(proc, F_DUPFD_CLOEXEC, 0))
                      : open_file(AT_FDCWD, "/proc", O_PATH | O_DIRECTORY)) {}

bool ConnectWatch::handle(int listener, const seccomp_notif& notification) const {
  if (notification.data.nr != SYS_connect) return false;
  const broker::Caller caller(proc_, listener, notification.id, static_cast<pid_t>(notification.pid), {});
  const auto socket = static_cast<int>(notification.data.args[0]);
  const std::uint64_t address = notification.data.args[1];
  const auto size = static_cast<socklen_t>(notification.data.args[2]);
  Announcement announcement{.ipv6 = {}};
  int error = 0;
  if (caller.read(address, &announcement, std::min<std::size_t>(size, sizeof announcement)) &&
      (announcement.any.sa_family == AF_INET || announcement.any.sa_family == AF_INET6) &&
      caller.is_stream_socket(socket) &&
      ::send(proxy_, &announcement, sizeof announcement, MSG_NOSIGNAL) == sizeof announcement) {
    receive(proxy_, &error, sizeof error);
  }
  error == 0 ? caller.leave_to_kernel() : caller.answer(-error);
  return true;
}

}  // namespace dshc::runtime
