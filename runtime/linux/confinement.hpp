#pragma once

#include "runtime/linux/job.hpp"

namespace dshc::runtime {

/// Confines this process and becomes the command. Exits with 125, 126 or 127 if it cannot.
[[noreturn]] void confine_and_exec(const Job& job);

}  // namespace dshc::runtime
