// Endpoints, spelled as paths so that the algebra of paths decides them too:
//
//   /n/com/example/www/<service>     a name, by its labels from the right
//   /4/<4 bytes>/<service>           an address, a character for each byte
//   /6/<16 bytes>/<service>
//
// <service> is two characters, the protocol and the port. A range of ports or of a byte is a bracket.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/sets/set.hpp"

namespace dshc {

enum class Protocol : char { kTcp = 'a', kUdp = 'b', kOther = 'c' };

struct PortRange {
  unsigned first = 1;
  unsigned last = 65535;
  bool operator==(const PortRange&) const = default;
};

/// The patterns of one `connect` or `listen` item. Throws BadItem.
Set parse_endpoint(std::string_view text, Span origin = {});
/// One connection, as a subject: a host and a port without wildcards. Throws BadItem.
std::string endpoint_subject(std::string_view text);
std::string spell_endpoint(std::string_view subject);

/// An IPv6 address or block in the brackets that an endpoint needs. A colon in `host` never starts a port.
std::string bracketed(std::string host);

inline bool is_named(std::string_view subject) { return subject.starts_with("/n/"); }
/// The IPv4 subject that a NAT64 gateway would pass `subject` on to; any other is returned as it is.
std::string behind_translator(const std::string& subject);
/// Every name, for TCP.
Set every_name();
/// Every address, with the protocol and port of `subject`.
Set every_address(std::string_view subject);

/// All IP traffic of every protocol.
Set any_endpoint(Span origin = {});
/// Every host, on these ports.
Set every_host(Protocol protocol, PortRange ports = {});
Set loopback(Protocol protocol, PortRange ports = {});
/// The host of a pattern of parse_endpoint: `*` for every name, a name, `*.name`, or a block with its length,
/// without brackets.
std::string host_of(const Pattern& pattern);
/// The ports that a pattern of parse_endpoint covers.
PortRange ports_of(const Pattern& pattern);

}  // namespace dshc
