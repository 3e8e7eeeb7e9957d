#pragma once

#include "targets/linux/linux.hpp"

namespace dshc::runtime {

/// A BPF program. It always refuses typing into a terminal, io_uring, new user namespaces, the kernel's
/// keyrings, unusual socket families, and the calls of other architectures.
std::string compile_filter(const layers::Refused& refused);
/// On this process, which must have given up new privileges.
void install_filter(std::string program);

}  // namespace dshc::runtime
