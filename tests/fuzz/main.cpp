// libFuzzer's entry, for the target that DSHC_FUZZ_TARGET names.
#include <cstdint>
#include <cstdlib>

#include "tests/fuzz/targets.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const name = std::getenv("DSHC_FUZZ_TARGET");
  static const fuzz::Target target = fuzz::targets().at(name != nullptr ? name : "policy");
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}
