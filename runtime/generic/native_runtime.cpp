// For a system on which dshc can compile policies, but cannot start a sandbox.
#include "runtime/launch/native_runtime.hpp"

namespace dshc::runtime {

std::unique_ptr<Runtime> native_runtime() { return nullptr; }

std::optional<int> run_internal_command(const std::vector<std::string>& /*arguments*/) {
  return std::nullopt;
}

}  // namespace dshc::runtime
