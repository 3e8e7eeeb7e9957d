// Takes the place of proxy_targets.cpp in a build that has no proxy.
#include "tests/fuzz/targets.hpp"

namespace fuzz {

Targets proxy_targets() { return {}; }

}  // namespace fuzz
