#include "runtime/proxy/socks.hpp"

#include "compiler/items/endpoint.hpp"
#include "compiler/items/ip_address.hpp"

namespace dshc::proxy::socks {
namespace {

enum AddressType : char { kIpv4 = 1, kName = 3, kIpv6 = 4 };

unsigned byte_at(const std::string& input, std::size_t at) { return static_cast<unsigned char>(input[at]); }

}  // namespace

std::optional<std::string> take_greeting(std::string& input) {
  if (input.size() < 2 || input.size() < 2 + byte_at(input, 1)) return std::nullopt;
  const bool open = input.substr(2, byte_at(input, 1)).find('\0') != std::string::npos;
  input.erase(0, 2 + byte_at(input, 1));
  return std::string{kVersion, open ? '\0' : '\xFF'};
}

std::optional<Request> take_request(std::string& input) {
  if (input.size() < 5) return std::nullopt;
  const char type = input[3];
  if (input[0] != kVersion || input[1] != 1) return Request{kBadCommand};
  if (type != kIpv4 && type != kName && type != kIpv6) return Request{kBadAddress};
  const std::size_t start = type == kName ? 5 : 4;
  const std::size_t end = start + (type == kName ? byte_at(input, 4) : type == kIpv4 ? 4 : 16);
  if (input.size() < end + 2) return std::nullopt;
  std::string host = input.substr(start, end - start);
  if (type != kName) host = spell_address(IpAddress(host.begin(), host.end()));
  const unsigned port = byte_at(input, end) << 8U | byte_at(input, end + 1);
  input.erase(0, end + 2);
  return Request{kSucceeded, {bracketed(host), port}};
}

std::string reply(Reply code) { return {kVersion, code, 0, kIpv4, 0, 0, 0, 0, 0, 0}; }

}  // namespace dshc::proxy::socks
