// The operating systems that a policy can apply to, their names, and sets of them.
#pragma once

#include <array>
#include <bitset>
#include <optional>
#include <string>
#include <vector>

namespace dshc {

enum class Os { kLinux, kMacos, kWindows };
inline constexpr std::array kSystems{Os::kLinux, Os::kMacos, Os::kWindows};

const std::vector<std::string>& system_names();
const std::string& name_of(Os os);
/// Looks a system up by its name, ignoring case.
std::optional<Os> find_system(std::string_view name);

/// A set of systems, with one bit for each enumerator of Os.
using Systems = std::bitset<kSystems.size()>;
inline constexpr Systems kAllSystems{0b111};
inline Systems only(Os os) { return Systems().set(static_cast<std::size_t>(os)); }

}  // namespace dshc
