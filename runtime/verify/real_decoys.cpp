#include "runtime/verify/real_decoys.hpp"

#include <sys/socket.h>

#include <filesystem>
#include <fstream>

#include "grammar/support/text.hpp"
#include "runtime/linux/init_process.hpp"
#include "runtime/verify/addresses.hpp"
#include "runtime/verify/probe.hpp"

namespace dshc::runtime {
namespace {

void require_made(const std::string& path, std::error_code error) {
  if (error) throw DecoyError(sformat("the decoy `{}` cannot be made: {}", path, error.message()));
}

}  // namespace

void RealDecoys::make_directory(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  require_made(path, error);
}

void RealDecoys::make_file(const std::string& path) {
  if (!(std::ofstream(path) << "decoy\n" << std::flush))
    require_made(path, {errno != 0 ? errno : EIO, std::generic_category()});
  std::error_code error;
  std::filesystem::permissions(path, std::filesystem::perms::owner_all, error);
  require_made(path, error);
}

void RealDecoys::remove_file(const std::string& path) {
  std::error_code error;
  std::filesystem::remove(path, error);
  require_made(path, error);
}

void RealDecoys::save_by_rename(const std::string& path) {
  make_file(path + ".new");
  std::error_code error;
  std::filesystem::rename(path + ".new", path, error);
  require_made(path, error);
}

std::vector<std::string> RealDecoys::probe_command(const std::optional<std::string>& copy) {
  // The probe is dshc's own program. If it cannot be copied, it is run from where it is installed.
  const OwnProgram program;
  std::error_code error;
  return {copy && std::filesystem::copy_file(program.path(), *copy, error) ? *copy : program.path(),
          kProbeCommand};
}

bool RealDecoys::make_socket(const std::string& path) {
  const sockaddr_un address = socket_file_at(path);
  const int listener = listeners_.emplace_back(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)).get();
  return path.size() < sizeof address.sun_path &&
         bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
         listen(listener, SOMAXCONN) == 0;
}

std::optional<unsigned> RealDecoys::hold_port(unsigned port, bool udp) {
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

bool RealDecoys::take_datagram(const std::string& port) {
  char byte = 0;
  return recv(receivers_.at(port).get(), &byte, 1, MSG_DONTWAIT) == 1;
}

}  // namespace dshc::runtime
