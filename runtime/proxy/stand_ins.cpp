#include "runtime/proxy/stand_ins.hpp"

#include "compiler/items/endpoint.hpp"

namespace dshc::proxy {
namespace {

/// 198.19.255.254. Stand-ins count down from here, since other users of the block count up from its start.
constexpr std::uint32_t kFirstStandIn = 0xC613FFFE;
constexpr std::size_t kMostStandIns = 100'000;

}  // namespace

std::optional<asio::ip::address_v4> StandIns::address_for(const std::string& name) {
  if (!has(name)) {
    if (names_.size() == kMostStandIns) return std::nullopt;
    indexes_.emplace(name, names_.size());
    names_.push_back(name);
  }
  return asio::ip::address_v4(kFirstStandIn - static_cast<std::uint32_t>(indexes_.at(name)));
}

Destination StandIns::destination_at(const SocketAddress& address) const {
  if (address.address().is_v4()) {
    const std::uint32_t index = kFirstStandIn - address.address().to_v4().to_uint();
    if (index < names_.size()) return {names_[index], address.port()};
  }
  return {bracketed(address.address().to_string()), address.port()};
}

}  // namespace dshc::proxy
