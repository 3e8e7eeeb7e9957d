#include "compiler/policy/system.hpp"

#include "grammar/support/unicode.hpp"

namespace dshc {

const std::vector<std::string>& system_names() {
  static const std::vector<std::string> names{"linux", "macos", "windows"};
  return names;
}

const std::string& name_of(Os os) { return system_names()[static_cast<std::size_t>(os)]; }

std::optional<Os> find_system(std::string_view name) {
  for (const Os os : kSystems) {
    if (name_of(os) == fold_case(name)) return os;
  }
  return std::nullopt;
}

}  // namespace dshc
