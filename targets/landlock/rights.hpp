// Landlock's access rights: their bits in the kernel's masks, their names, and the ABI version
// that introduced each.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace dshc::landlock {

using Mask = std::uint64_t;

inline constexpr Mask kExecute = 0x1, kWriteFile = 0x2, kReadFile = 0x4, kReadDir = 0x8, kTruncate = 0x4000,
                      kIoctlDev = 0x8000, kResolveUnix = 0x10000;
/// The rights to remove, create and move directory entries. make_char and make_block are left out, so
/// creating devices is never granted.
inline constexpr Mask kChangeEntries = 0x37B0;
inline constexpr Mask kRead = kReadFile | kReadDir;
inline constexpr Mask kWrite = kWriteFile | kTruncate | kIoctlDev | kChangeEntries;
/// The only rights that the kernel accepts in a rule for something other than a directory.
inline constexpr Mask kValidOnFiles =
    kExecute | kWriteFile | kReadFile | kTruncate | kIoctlDev | kResolveUnix;

inline constexpr Mask kBindTcp = 0x1, kConnectTcp = 0x2, kBindUdp = 0x4, kConnectSendUdp = 0x8;

/// A right's name and the ABI that introduced it. In the tables below, a right's index is its bit number.
struct Right {
  const char* name;
  unsigned abi;
};

inline constexpr std::array<Right, 17> kFileRights{{
    {"execute", 1},
    {"write_file", 1},
    {"read_file", 1},
    {"read_dir", 1},
    {"remove_dir", 1},
    {"remove_file", 1},
    {"make_char", 1},
    {"make_dir", 1},
    {"make_reg", 1},
    {"make_sock", 1},
    {"make_fifo", 1},
    {"make_block", 1},
    {"make_sym", 1},
    {"refer", 2},
    {"truncate", 3},
    {"ioctl_dev", 5},
    {"resolve_unix", 9},
}};
inline constexpr std::array<Right, 4> kNetRights{
    {{"bind_tcp", 4}, {"connect_tcp", 4}, {"bind_udp", 10}, {"connect_send_udp", 10}}};
inline constexpr std::array<Right, 2> kScopes{{{"abstract_unix_socket", 6}, {"signal", 6}}};

/// The mask of the rights in `table` that a kernel with this `abi` supports.
inline Mask known_to(std::span<const Right> table, unsigned abi) {
  Mask mask = 0;
  for (std::size_t bit = 0; bit < table.size(); ++bit) mask |= table[bit].abi <= abi ? Mask{1} << bit : 0;
  return mask;
}

inline std::vector<std::string> names_of(std::span<const Right> table, Mask mask) {
  std::vector<std::string> names;
  for (std::size_t bit = 0; bit < table.size(); ++bit) {
    if ((mask >> bit & 1U) != 0) names.emplace_back(table[bit].name);
  }
  return names;
}

}  // namespace dshc::landlock
