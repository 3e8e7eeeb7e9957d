#include "runtime/verify/stage.hpp"

#include <sys/socket.h>

#include <filesystem>
#include <fstream>

#include "runtime/verify/addresses.hpp"

namespace dshc::runtime {

void RealStage::make_directory(const std::string& path) { std::filesystem::create_directories(path); }

void RealStage::make_file(const std::string& path) {
  if (!(std::ofstream(path) << "decoy\n" << std::flush))
    throw std::filesystem::filesystem_error("write", path, {errno, std::generic_category()});
  std::filesystem::permissions(path, std::filesystem::perms::owner_all);
}

bool RealStage::make_socket(const std::string& path) {
  const sockaddr_un address = socket_file_at(path);
  const int listener = listeners_.emplace_back(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)).get();
  return path.size() < sizeof address.sun_path &&
         bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
         listen(listener, SOMAXCONN) == 0;
}

std::optional<unsigned> RealStage::hold_port(unsigned port, bool udp) {
  sockaddr_in address = loopback_at(port);
  socklen_t size = sizeof address;
  auto* raw = reinterpret_cast<sockaddr*>(&address);
  Descriptor listener(socket(AF_INET, (udp ? SOCK_DGRAM : SOCK_STREAM) | SOCK_CLOEXEC, 0));
  if (bind(listener.get(), raw, size) != 0 || getsockname(listener.get(), raw, &size) != 0 ||
      (!udp && listen(listener.get(), SOMAXCONN) != 0)) {
    return std::nullopt;
  }
  (udp ? receivers_[std::to_string(ntohs(address.sin_port))] : listeners_.emplace_back()) =
      std::move(listener);
  return ntohs(address.sin_port);
}

bool RealStage::take_datagram(const std::string& port) const {
  char byte = 0;
  return recv(receivers_.at(port).get(), &byte, 1, MSG_DONTWAIT) == 1;
}

}  // namespace dshc::runtime
