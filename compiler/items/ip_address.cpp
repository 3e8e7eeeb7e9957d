#include "compiler/items/ip_address.hpp"

#include <algorithm>
#include <charconv>

#include "grammar/support/text.hpp"

namespace dshc {
namespace {

constexpr std::size_t kIpv6Bytes = 16;

/// Parses the whole of `text` as a number in `base`. Returns nullopt if it is not a number, or has more
/// than `digits` digits.
std::optional<unsigned> number_in(std::string_view text, int base, std::size_t digits) {
  unsigned value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc{} || end != text.data() + text.size() || text.size() > digits) return std::nullopt;
  return value;
}

/// Parses hexadecimal groups with colons between them into bytes. `last` says that the groups are the end of
/// an address, in which case the final group may be an IPv4 address.
std::optional<IpAddress> bytes_of_groups(std::string_view text, bool last) {
  IpAddress bytes;
  if (text.empty()) return bytes;
  const std::vector<std::string> groups = split(text, ':');
  for (const std::string& group : groups) {
    if (const auto value = number_in(group, 16, 4)) {
      bytes.push_back(static_cast<unsigned char>(*value >> 8U));
      bytes.push_back(static_cast<unsigned char>(*value & 0xFFU));
    } else if (const auto four = parse_ipv4(group); four && last && &group == &groups.back()) {
      for (const unsigned char byte : *four) bytes.push_back(byte);
    } else {
      return std::nullopt;
    }
  }
  return bytes;
}

/// The last four bytes of `address`, as an IPv4 address.
std::string dotted(const IpAddress& address) {
  const auto byte = [&](std::size_t index) { return unsigned{address[address.size() - 4 + index]}; };
  return sformat("{}.{}.{}.{}", byte(0), byte(1), byte(2), byte(3));
}

}  // namespace

std::optional<IpAddress> parse_ipv4(std::string_view text) {
  IpAddress address;
  for (const std::string& part : split(text, '.')) {
    const auto value = number_in(part, 10, 3);
    if (!value || *value > 255 || (part.size() > 1 && part.front() == '0')) return std::nullopt;
    address.push_back(static_cast<unsigned char>(*value));
  }
  return address.size() == 4 ? std::optional(address) : std::nullopt;
}

std::optional<IpAddress> parse_ipv6(std::string_view text) {
  const std::size_t gap = text.find("::");
  if (gap == std::string_view::npos) {
    auto address = bytes_of_groups(text, true);
    return address && address->size() == kIpv6Bytes ? address : std::nullopt;
  }
  auto address = bytes_of_groups(text.substr(0, gap), false);
  const auto tail = bytes_of_groups(text.substr(gap + 2), true);
  // `::` stands for at least one group of zeros.
  if (!address || !tail || address->size() + tail->size() >= kIpv6Bytes) return std::nullopt;
  address->resize(kIpv6Bytes);
  std::ranges::copy_backward(*tail, address->end());
  return address;
}

std::string spell_address(const IpAddress& address) {
  if (address.size() == 4) return dotted(address);
  std::vector<std::string> groups;
  for (std::size_t at = 0; at < kIpv6Bytes; at += 2)
    groups.push_back(sformat("{:x}", address[at] * 256U + address[at + 1]));

  // Find the first of the longest runs of zero groups, which `::` replaces.
  std::size_t start = 0;
  std::size_t length = 0;
  for (std::size_t at = 0, run = 0; at < groups.size(); ++at) {
    run = groups[at] == "0" ? run + 1 : 0;
    if (run <= length) continue;
    length = run;
    start = at + 1 - run;
  }
  if (length < 2) return join(groups, ":");
  // An IPv4-compatible or IPv4-mapped address ends in the IPv4 address that it embeds.
  if (start == 0 && length == 6) return "::" + dotted(address);
  if (start == 0 && length == 5 && groups[5] == "ffff") return "::ffff:" + dotted(address);
  const auto run = groups.begin() + static_cast<std::ptrdiff_t>(start);
  return join({groups.begin(), run}, ":") +
         "::" + join({run + static_cast<std::ptrdiff_t>(length), groups.end()}, ":");
}

}  // namespace dshc
