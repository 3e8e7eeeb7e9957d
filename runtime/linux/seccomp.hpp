// The seccomp filter that `dshc run` installs in every sandbox. It refuses the system calls that would bypass
// bwrap's mounts or Landlock's rules.
#pragma once

#include "targets/linux/linux.hpp"

namespace dshc::runtime {

/// Compiles the filter and returns the bytes of its BPF program. Besides what `refused` asks for, it always
/// refuses injecting terminal input, io_uring, new user namespaces, the kernel's keyrings, unusual socket
/// families, and system calls of other architectures.
std::string compile_filter(const layers::Refused& refused);
/// Installs a program from compile_filter in the calling thread, which must already have set no_new_privs.
void install_filter(std::string program);

}  // namespace dshc::runtime
