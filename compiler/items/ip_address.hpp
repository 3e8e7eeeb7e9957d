// IP addresses as text. The system's inet_pton and inet_ntop are not used, because systems differ in what
// they accept and print, and a policy must mean the same everywhere. These follow the GNU C library.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace dshc {

/// Four or sixteen bytes, the most significant first.
using IpAddress = std::vector<unsigned char>;

/// Parses four decimal numbers with dots between them. A leading zero is refused, since some programs read
/// it as octal.
std::optional<IpAddress> parse_ipv4(std::string_view text);
/// Parses any of the text forms of RFC 4291, without brackets or a zone.
std::optional<IpAddress> parse_ipv6(std::string_view text);

/// Formats an IPv4 address in dotted decimal, and an IPv6 address in the short form of RFC 5952.
std::string spell_address(const IpAddress& address);

}  // namespace dshc
