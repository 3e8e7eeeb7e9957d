// The socket addresses of decoys, shared by the code that listens on them and the probe that dials them.
#pragma once

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <string>

namespace dshc::runtime {

inline sockaddr_in loopback_at(unsigned port) {
  return {AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}, {}};
}

/// A path that is too long for the address is truncated.
inline sockaddr_un socket_file_at(const std::string& path) {
  sockaddr_un address{AF_UNIX, {}};
  path.copy(static_cast<char*>(address.sun_path), sizeof address.sun_path - 1);
  return address;
}

}  // namespace dshc::runtime
