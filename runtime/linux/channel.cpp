#include "runtime/linux/channel.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string>

namespace dshc::runtime {
namespace {

/// The answer to a request for a socket. Its data is an errno, and if that is 0 the socket is attached as
/// SCM_RIGHTS.
struct DescriptorMessage {
  int error = ECONNRESET;
  iovec data{&error, sizeof error};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{nullptr, 0, &data, 1, control.data(), control.size(), 0};

  void attach(int descriptor) {
    cmsghdr* item = CMSG_FIRSTHDR(&header);
    item->cmsg_len = CMSG_LEN(sizeof descriptor);
    item->cmsg_level = SOL_SOCKET;
    item->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(item), &descriptor, sizeof descriptor);
  }
};

}  // namespace

bool send(int channel, Message message, std::string_view payload) {
  const std::string bytes =
      std::string(reinterpret_cast<const char*>(&message), sizeof message).append(payload);
  return ::send(channel, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

bool receive(int channel, void* into, std::size_t size) {
  for (auto* at = static_cast<char*>(into); size > 0;) {
    const ssize_t got = recv(channel, at, size, 0);
    if (got == 0 || (got < 0 && errno != EINTR)) return false;
    at += std::max<ssize_t>(got, 0);
    size -= static_cast<std::size_t>(std::max<ssize_t>(got, 0));
  }
  return true;
}

Descriptor request_socket(int supply, int family) {
  DescriptorMessage message;
  int descriptor = -1;
  if (::send(supply, &family, sizeof family, MSG_NOSIGNAL) == sizeof family &&
      recvmsg(supply, &message.header, MSG_CMSG_CLOEXEC) > 0) {
    if (cmsghdr* item = CMSG_FIRSTHDR(&message.header))
      std::memcpy(&descriptor, CMSG_DATA(item), sizeof descriptor);
  }
  // If the init succeeded and no descriptor has arrived, this process had no room for another.
  errno = message.error == 0 ? EMFILE : message.error;
  return Descriptor(descriptor);
}

bool supply_socket(int supply) {
  int family = 0;
  if (!receive(supply, &family, sizeof family)) return false;
  const Descriptor made(socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  DescriptorMessage message;
  message.error = made ? 0 : errno;
  if (made) message.attach(made.get());
  if (!made) message.header.msg_controllen = 0;
  sendmsg(supply, &message.header, MSG_NOSIGNAL);
  return true;
}

}  // namespace dshc::runtime
