#include "runtime/platform/process.hpp"

#include <sys/resource.h>

#include <algorithm>

namespace dshc::platform {

std::vector<std::string> arguments(int argc, char** argv) { return {argv + std::min(argc, 1), argv + argc}; }

void raise_file_limit() {
  // macOS reports no hard limit, yet may refuse a soft one above this.
  constexpr rlim_t kMacOpenMax = 10240;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max == RLIM_INFINITY ? std::max(files.rlim_cur, kMacOpenMax) : files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

}  // namespace dshc::platform
