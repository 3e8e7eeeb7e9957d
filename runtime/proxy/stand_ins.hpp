// The addresses that stand in for names inside a private network. A program that looks a name up gets a
// stand-in, so the address that it then connects to tells the proxy the name. The real look-up waits for that
// connection.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "runtime/proxy/asio.hpp"
#include "runtime/proxy/destination.hpp"

namespace dshc::proxy {

/// Stand-ins come from 198.18.0.0/15, which is routed nowhere (RFC 2544). Loopback or private addresses would
/// not do, since some clients refuse them.
class StandIns {
 public:
  [[nodiscard]] bool has(const std::string& name) const { return indexes_.contains(name); }
  /// The stand-in for `name`, which stays the same for the whole run. Nothing if the addresses have run out.
  std::optional<asio::ip::address_v4> address_for(const std::string& name);
  /// The name that `address` stands in for, or else that address itself, with its port.
  [[nodiscard]] Destination destination_at(const SocketAddress& address) const;

 private:
  std::vector<std::string> names_;
  std::unordered_map<std::string, std::size_t> indexes_;
};

}  // namespace dshc::proxy
