#include "runtime/platform/linux/capabilities.hpp"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdint>

namespace dshc::runtime {
namespace {

constexpr std::uint32_t kFileAccessBits = 1U << unsigned{CAP_DAC_OVERRIDE} | 1U << unsigned{CAP_FOWNER};

}  // namespace

bool has_file_access() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> held{};
  return syscall(SYS_capget, &header, held.data()) == 0 &&
         (held[0].effective & kFileAccessBits) == kFileAccessBits;
}

long drop_capabilities(KeptCapabilities kept) {
  const std::uint32_t bits = kept == KeptCapabilities::kFileAccess ? kFileAccessBits : 0;
  // The loop ends at the first failure: past the last capability, or at once for a process without
  // privileges, which has none to drop.
  for (unsigned capability = 0;; ++capability) {
    const bool stays = (std::uint64_t{bits} >> capability & 1U) != 0;
    if (!stays && prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) != 0) break;
  }
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> sets{{{bits, bits, 0}}};
  return syscall(SYS_capset, &header, sets.data());
}

}  // namespace dshc::runtime
