#include "compiler/items/endpoint.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

#include "compiler/items/glob.hpp"
#include "compiler/items/ip_address.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc {
namespace {

/// An address byte or a port with the value n is encoded as the character kZero + n. Starting this high keeps
/// the characters clear of `/`, `.` and the UTF-16 surrogates.
constexpr char32_t kZero = 0x10000;

/// A list of host patterns. Each is the segments of an endpoint's path without the final <service> component.
using Hosts = std::vector<Segments>;

[[noreturn]] void refuse(std::string message, std::string help) {
  throw BadItem{std::move(message), std::move(help), Code::kInvalidEndpoint};
}

/// Returns the glob piece that matches the encoding of any number from `first` to `last`.
Piece numbers(unsigned first, unsigned last) {
  return first == last ? Piece{Piece::Kind::kCharacter, kZero + first}
                       : Piece::between(kZero + first, kZero + last);
}

std::optional<unsigned> parse_number(std::string_view text, unsigned most) {
  unsigned value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || value > most) return std::nullopt;
  return value;
}

/// Returns a mask of the bits of byte `index` that lie beyond a network prefix of length `bits`.
unsigned host_bits(std::size_t index, std::size_t bits) {
  return 0xFFU >> std::min<std::size_t>(8, bits - std::min(bits, index * 8));
}

/// Returns the host pattern for the CIDR block `address`/`bits`.
Segments block(const IpAddress& address, std::size_t bits) {
  std::vector<Piece> bytes;
  for (std::size_t i = 0; i < address.size(); ++i) {
    bytes.push_back(numbers(address[i], address[i] | host_bits(i, bits)));
  }
  return {Segment::literal(address.size() == 4 ? "4" : "6"), Segment::glob(std::move(bytes))};
}

/// Extends the host pattern of a name so that it matches the name's subdomains, at any depth, but not
/// the name itself.
Segments names_below(Segments name) {
  name.insert(name.end(), {Segment::glob({Piece::star()}), Segment::deep()});
  return name;
}

Hosts all_hosts() {
  return {names_below({Segment::literal("n")}), block(IpAddress(4), 0), block(IpAddress(16), 0)};
}

Hosts loopback_hosts() {
  IpAddress one(16);
  one.back() = 1;
  return {block({127, 0, 0, 0}, 8), block(one, 128)};
}

/// Parses an IP address, with an optional `/length`, into a host pattern.
Segments parse_block(std::string_view text, bool v6) {
  const std::size_t slash = text.find('/');
  const auto parsed = v6 ? parse_ipv6(text.substr(0, slash)) : parse_ipv4(text.substr(0, slash));
  if (!parsed) {
    refuse(sformat("`{}` is not an {} address", abbreviated(text), v6 ? "IPv6" : "IPv4"),
           "write an address or a block, such as `192.0.2.1`, `192.0.2.0/24` or `[2001:db8::]/32`");
  }
  const IpAddress& address = *parsed;
  const auto most = static_cast<unsigned>(address.size() * 8);
  const auto bits = slash == std::string_view::npos ? most : parse_number(text.substr(slash + 1), most);
  if (!bits) {
    refuse(sformat("`{}` is not a prefix length", abbreviated(text.substr(slash))),
           sformat("write a length from 0 to {}; a URL path cannot be enforced", most));
  }
  IpAddress network = address;
  for (std::size_t i = 0; i < network.size(); ++i)
    network[i] &= static_cast<unsigned char>(~host_bits(i, *bits));
  if (network != address) {
    refuse(sformat("`{}` has bits set beyond its prefix", text),
           sformat("write the block as `{}/{}`, or drop the length for one host",
                   v6 ? "[" + spell_address(network) + "]" : spell_address(network), *bits));
  }
  // Treat an IPv4-mapped IPv6 address as the IPv4 address. Both reach the same host, so the mapped form must
  // not get around a rule about the IPv4 address.
  const IpAddress mapped{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};
  if (v6 && *bits >= 96 && std::equal(mapped.begin(), mapped.end(), address.begin())) {
    return block({address.begin() + 12, address.end()}, *bits - 96);
  }
  return block(address, *bits);
}

Segments parse_name(std::string_view name) {
  const bool subdomains = name.starts_with("*.");
  std::vector<std::string> labels = split(name.substr(subdomains ? 2 : 0), '.');
  std::ranges::reverse(labels);
  Segments segments{Segment::literal("n")};
  for (const std::string& label : labels) {
    if (label.find('*') != std::string::npos) {
      refuse("a wildcard can only stand for a whole host or for its subdomains",
             "write `*` or `*.example.com`");
    }
    if (label.empty() || label.size() > 63 || name.size() > 253 ||
        label.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") != std::string::npos) {
      refuse(sformat("`{}` is not a host name", abbreviated(name)),
             "write one host a string, in letters, digits, `-` and dots; other scripts in their `xn--` form");
    }
    segments.push_back(Segment::literal(label));
  }
  return subdomains ? names_below(std::move(segments)) : segments;
}

Hosts parse_host(std::string_view text) {
  std::string host = fold_case(text);
  if (host.size() > 1 && host.ends_with('.')) host.pop_back();
  if (host == "*") return all_hosts();
  if (host == "localhost") return loopback_hosts();
  if (host.starts_with('[')) {
    const std::size_t close = host.find(']');
    if (close == std::string::npos || (close + 1 < host.size() && host[close + 1] != '/')) {
      refuse("this IPv6 address is not closed", "write `[2001:db8::1]` or `[2001:db8::]/32`");
    }
    return {parse_block(host.erase(close, 1).substr(1), true)};
  }
  // Resolvers read a host that ends in a number, such as "127.1" or "0x7f000001", as an address. So parse
  // such a host as an IPv4 address, which rejects all but the usual dotted form.
  const std::string bare = host.substr(0, host.find('/'));
  const std::string last = bare.substr(bare.rfind('.') + 1);
  if (last.starts_with("0x") ||
      (!last.empty() && last.find_first_not_of("0123456789") == std::string::npos)) {
    return {parse_block(host, false)};
  }
  if (bare != host)
    refuse("a URL path cannot be enforced", sformat("name the host alone: `{}`", abbreviated(bare)));
  return {parse_name(host)};
}

PortRange parse_ports(std::string_view text) {
  if (text == "*") return {};
  if (text.find('/') != std::string_view::npos) refuse("a URL path cannot be enforced", "end with the port");
  const std::size_t dash = text.find('-');
  const auto first = parse_number(text.substr(0, dash), 65535);
  const auto last = dash == std::string_view::npos ? first : parse_number(text.substr(dash + 1), 65535);
  if (!first || !last || *first == 0 || *first > *last) {
    refuse(sformat("`{}` is not a port", abbreviated(text)),
           "write a number from 1 to 65535, a range such as `8000-8099`, or `*`");
  }
  return {*first, *last};
}

/// Returns the set of endpoints with one of `hosts`, a protocol that `protocol` matches, and a
/// port in `ports`.
Set traffic(const Hosts& hosts, const Piece& protocol, PortRange ports, Span origin) {
  std::vector<Set> patterns;
  for (Segments segments : hosts) {
    segments.push_back(Segment::glob({protocol, numbers(ports.first, ports.last)}));
    patterns.emplace_back(Pattern("", segments, Reach::kExact, Folding::kNone, origin));
  }
  return Set::of(patterns);
}

Piece piece_of(Protocol protocol) { return {Piece::Kind::kCharacter, static_cast<char32_t>(protocol)}; }

}  // namespace

Set parse_endpoint(std::string_view text, Span origin) {
  Protocol protocol = Protocol::kTcp;
  PortRange ports;
  if (const std::size_t end = text.find("://"); end != std::string_view::npos) {
    const std::string scheme = fold_case(text.substr(0, end));
    text.remove_prefix(end + 3);
    if (scheme == "http" || scheme == "https") {
      ports.first = ports.last = scheme == "http" ? 80 : 443;
      if (text.ends_with('/')) text.remove_suffix(1);
    } else if (scheme == "udp") {
      protocol = Protocol::kUdp;
    } else if (scheme != "tcp") {
      refuse(sformat("unknown scheme `{}://`", abbreviated(scheme)),
             "write `HOST:PORT`, or start with `https://`, `http://`, `tcp://` or `udp://`");
    }
  }
  const std::size_t colon = text.find(':', text.starts_with('[') ? text.find(']') : 0);
  if (colon != std::string_view::npos) {
    if (text.rfind(':') != colon) {
      refuse("this has more than one `:`", "put an IPv6 address in brackets: `[2001:db8::1]:443`");
    }
    ports = parse_ports(text.substr(colon + 1));
  }
  if (colon == 0 || text.empty())
    refuse("this endpoint has no host", "write `*` for every host, as in `*:443`");
  return traffic(parse_host(text.substr(0, colon)), piece_of(protocol), ports, origin);
}

std::string endpoint_subject(std::string_view text) {
  std::string concrete(text);
  const std::size_t scheme = text.find("://");
  const std::size_t host = scheme == std::string_view::npos ? 0 : scheme + 3;
  for (const std::string_view name : {"localhost.", "localhost"}) {
    const std::size_t length = std::min(concrete.find_first_of(":/", host), concrete.size()) - host;
    if (fold_case(concrete.substr(host, length)) == name) concrete.replace(host, length, "127.0.0.1");
  }
  const Set set = parse_endpoint(concrete);
  if (set.kind() != Set::Kind::kPattern || !set.pattern().is_literal()) {
    refuse(sformat("`{}` is more than one connection", abbreviated(text)),
           "name one host and one port, such as `example.com:443`");
  }
  return set.pattern().base();
}

std::string spell_endpoint(std::string_view subject) {
  const auto parts = components_of(subject);
  const std::u32string service = decode(parts.back());
  std::string host;
  if (parts.front() == "n") {
    host = join({parts.rbegin() + 1, parts.rend() - 1}, ".");
  } else {
    IpAddress address;
    for (const char32_t c : decode(parts[1])) address.push_back(static_cast<unsigned char>(c - kZero));
    host = address.size() == 4 ? spell_address(address) : "[" + spell_address(address) + "]";
  }
  const auto protocol = static_cast<Protocol>(service[0]);
  if (protocol == Protocol::kOther) return "ip://" + host;
  return sformat("{}{}:{}", protocol == Protocol::kUdp ? "udp://" : "", host,
                 static_cast<unsigned>(service[1] - kZero));
}

std::string bracketed(std::string host) {
  if (host.find(':') == std::string::npos || host.starts_with('[')) return host;
  return "[" + host.insert(std::min(host.find('/'), host.size()), "]");
}

std::string nat64_destination(const std::string& subject) {
  static const Set translators = parse_endpoint("[64:ff9b::]/96");
  if (!translators.contains(subject)) return subject;
  const auto parts = components_of(subject);
  return sformat("/4/{}/{}", parts[1].substr(12 * encode(kZero).size()), parts[2]);
}

Set every_name() { return traffic({all_hosts().front()}, piece_of(Protocol::kTcp), {}, {}); }

Set every_address(std::string_view subject) {
  const std::u32string service = decode(name_of(subject));
  const unsigned port = service[1] - kZero;
  return traffic({block(IpAddress(4), 0), block(IpAddress(16), 0)}, {Piece::Kind::kCharacter, service[0]},
                 {port, port}, {});
}

Set any_endpoint(Span origin) {
  const auto protocols =
      Piece::between(static_cast<char32_t>(Protocol::kTcp), static_cast<char32_t>(Protocol::kOther));
  return traffic(all_hosts(), protocols, {}, origin);
}

Set every_host(Protocol protocol, PortRange ports) {
  return traffic(all_hosts(), piece_of(protocol), ports, {});
}
Set loopback(Protocol protocol, PortRange ports) {
  return traffic(loopback_hosts(), piece_of(protocol), ports, {});
}

std::string host_of(const Pattern& pattern) {
  Segments segments = literal_segments(pattern.base());
  segments.insert(segments.end(), pattern.tail().begin(), pattern.tail().end());
  if (segments.front().text() == "n") {
    std::vector<std::string> labels;
    for (auto label = segments.rbegin() + 1; label + 1 != segments.rend(); ++label) {
      if (!label->is_deep()) labels.push_back(label->is_literal() ? label->text() : "*");
    }
    return join(labels, ".");
  }
  IpAddress address;
  std::size_t open = 0;
  for (const char32_t c : segments[1].is_literal() ? decode(segments[1].text()) : U"")
    address.push_back(static_cast<unsigned char>(c - kZero));
  for (const Piece& piece : segments[1].pieces()) {
    const CharRange range =
        piece.ranges.empty() ? CharRange{piece.character, piece.character} : piece.ranges.front();
    address.push_back(static_cast<unsigned char>(range.first - kZero));
    open += static_cast<std::size_t>(std::popcount(static_cast<unsigned>(range.last - range.first)));
  }
  return sformat("{}/{}", spell_address(address), address.size() * 8 - open);
}

PortRange ports_of(const Pattern& pattern) {
  const auto range = [](char32_t first, char32_t last) { return PortRange{first - kZero, last - kZero}; };
  if (pattern.is_literal() || pattern.tail().back().is_literal()) {
    const char32_t port = decode(pattern.is_literal() ? pattern.base() : pattern.tail().back().text()).back();
    return range(port, port);
  }
  const CharRange ports = pattern.tail().back().pieces().back().ranges.front();
  return range(ports.first, ports.last);
}

}  // namespace dshc
