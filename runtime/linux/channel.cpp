#include "runtime/linux/channel.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string>

#include "runtime/platform/posix/system_calls.hpp"

namespace dshc::runtime {
namespace {

/// Its data is an errno, and if that is 0 a descriptor is attached as SCM_RIGHTS.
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

/// Shuts down a channel on which a transfer has failed, since the other end would wait for ever for the lost
/// bytes. Keeps errno, and returns false.
bool shut_down(int channel) {
  const int error = errno;
  shutdown(channel, SHUT_RDWR);
  errno = error;
  return false;
}

bool send_bytes(int channel, const void* bytes, std::size_t size) {
  const ssize_t sent = ::send(channel, bytes, size, MSG_NOSIGNAL);
  // After EPIPE the other end has gone. The channel is left open, so that what it sent last can still be
  // read.
  return sent == static_cast<ssize_t>(size) || (!(sent < 0 && errno == EPIPE) && shut_down(channel));
}

}  // namespace

bool send(int channel, Message message) { return send_bytes(channel, &message, sizeof message); }

bool send_payload(int channel, Message::Kind kind, std::string_view payload) {
  return send(channel, {kind, static_cast<int>(payload.size())}) &&
         send_bytes(channel, payload.data(), payload.size());
}

std::optional<std::string> receive_payload(int channel, const Message& message) {
  std::string bytes(static_cast<std::size_t>(message.value), '\0');
  return receive(channel, bytes.data(), bytes.size()) ? std::optional(std::move(bytes)) : std::nullopt;
}

std::optional<std::string> receive_payload(int channel) {
  Message message{};
  return receive(channel, &message, sizeof message) ? receive_payload(channel, message) : std::nullopt;
}

bool receive(int channel, void* into, std::size_t size) {
  for (auto* at = static_cast<char*>(into); size > 0;) {
    const ssize_t got = recv(channel, at, size, 0);
    if (got == 0) return false;
    if (got < 0 && errno != EINTR) return shut_down(channel);
    at += std::max<ssize_t>(got, 0);
    size -= static_cast<std::size_t>(std::max<ssize_t>(got, 0));
  }
  return true;
}

std::pair<Descriptor, Descriptor> make_socket_pair() {
  std::array<int, 2> ends{};
  must(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "make a socket pair");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

void send_descriptor(int socket, int descriptor) {
  DescriptorMessage message;
  message.error = descriptor >= 0 ? 0 : errno;
  if (descriptor >= 0) message.attach(descriptor);
  if (descriptor < 0) message.header.msg_controllen = 0;
  if (sendmsg(socket, &message.header, MSG_NOSIGNAL) < 0) shut_down(socket);
}

Descriptor receive_descriptor(int socket) {
  DescriptorMessage message;
  int descriptor = -1;
  if (recvmsg(socket, &message.header, MSG_CMSG_CLOEXEC) > 0) {
    if (cmsghdr* item = CMSG_FIRSTHDR(&message.header))
      std::memcpy(&descriptor, CMSG_DATA(item), sizeof descriptor);
  }
  // If the sender succeeded and no descriptor has arrived, this process had no room for another.
  errno = message.error == 0 ? EMFILE : message.error;
  return Descriptor(descriptor);
}

Descriptor request_socket(int supply, int family, int type) {
  const std::array request{family, type};
  if (!send_bytes(supply, request.data(), sizeof request)) return Descriptor();
  return receive_descriptor(supply);
}

bool supply_socket(int supply) {
  std::array<int, 2> request{};
  if (!receive(supply, request.data(), sizeof request)) return false;
  const auto [family, type] = request;
  const Descriptor made(socket(family, type | SOCK_CLOEXEC, 0));
  // IPv6 has no other way to listen at an address that is local only by a route.
  const int yes = 1;
  if (made && family == AF_INET6) setsockopt(made.get(), IPPROTO_IP, IP_FREEBIND, &yes, sizeof yes);
  send_descriptor(supply, made.get());
  return true;
}

}  // namespace dshc::runtime
