// Network endpoints, which are the subjects of the `connect` and `listen` axes. An endpoint is encoded as a
// path, so that the patterns and the solver for paths work on endpoints too:
//
//   /n/com/example/www/<service>     a host name, with its labels in reverse order
//   /4/<4 bytes>/<service>           an IPv4 address, with one character for each byte
//   /6/<16 bytes>/<service>          an IPv6 address, likewise
//
// <service> is two characters: one for the protocol and one for the port. In a pattern, a range of ports or
// of a byte's values is therefore a bracket expression, like `[a-z]` in a glob.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/sets/set.hpp"

namespace dshc {

/// Each value is the character that encodes the protocol in a subject. kOther is every IP protocol but
/// TCP and UDP.
enum class Protocol : char { kTcp = 'a', kUdp = 'b', kOther = 'c' };

/// A range of ports that includes both ends. The default is every port.
struct PortRange {
  unsigned first = 1;
  unsigned last = 65535;
  bool operator==(const PortRange&) const = default;
};

/// Parses one `connect` or `listen` item into the set of endpoints that it covers. `origin` is the item's
/// place in the policy. Throws BadItem if the item is malformed.
Set parse_endpoint(std::string_view text, Span origin = {});
/// Encodes one connection, such as `example.com:443`, as a subject. `localhost` is taken as 127.0.0.1. Throws
/// BadItem unless `text` names exactly one host and one port.
std::string endpoint_subject(std::string_view text);
/// Decodes a subject into the form that messages show, such as `example.com:443`.
std::string spell_endpoint(std::string_view subject);

/// Puts an IPv6 address or block in the brackets that an endpoint needs: `::/0` becomes `[::]/0`. Other hosts
/// are returned unchanged. `host` must not include a port, because any colon is taken as a sign of IPv6.
std::string bracketed(std::string host);

/// Whether the subject's host is a name rather than an IP address.
inline bool is_named(std::string_view subject) { return subject.starts_with("/n/"); }
/// If `subject` is a TCP endpoint in the NAT64 prefix 64:ff9b::/96, returns the IPv4 endpoint to which a
/// NAT64 gateway would forward the connection. Any other subject is returned unchanged.
std::string nat64_destination(const std::string& subject);
/// The TCP endpoints, on any port, whose host is a name rather than an address.
Set every_name();
/// The endpoints of every IPv4 and IPv6 address that have the protocol and port of `subject`.
Set every_address(std::string_view subject);

/// All IP traffic of every protocol.
Set any_endpoint(Span origin = {});
/// The endpoints of every name and address that have this protocol and one of these ports.
Set every_host(Protocol protocol, PortRange ports = {});
/// Like every_host(), but only for 127.0.0.0/8 and ::1.
Set loopback(Protocol protocol, PortRange ports = {});
/// Returns the host of a pattern that parse_endpoint() made. The result is `*` for every name, a name,
/// `*.name`, or an address block in CIDR notation, without brackets.
std::string host_of(const Pattern& pattern);
/// Returns the ports of a pattern that parse_endpoint() made.
PortRange ports_of(const Pattern& pattern);

}  // namespace dshc
