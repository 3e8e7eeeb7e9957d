// The seccomp filter that `dshc run` installs in every sandbox. It refuses the system calls that would bypass
// the mounts or Landlock's rules.
#pragma once

#include "runtime/platform/posix/descriptor.hpp"
#include "targets/linux/linux.hpp"

namespace dshc::runtime {

/// Compiles the filter and returns the bytes of its BPF program. Besides what `inner` asks for, it always
/// refuses injecting terminal input, io_uring, new user namespaces, the kernel's keyrings, unusual socket
/// families, and system calls of other architectures.
std::string compile_filter(const layers::Inner& inner);
/// Installs a program from compile_filter in the calling thread, which must already have set no_new_privs.
void install_filter(std::string program);

/// The same for a program that sends calls to a listener, which is returned.
Descriptor install_listening_filter(std::string program);
/// The errno with which install_listening_filter would fail in this process, or 0. EBUSY means that another
/// program listens already.
int listener_error();

}  // namespace dshc::runtime
