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

/// The program that sends calls to the `broker`, if there is one, and to a ConnectWatch.
std::string compile_listening_filter(const std::optional<layers::Broker>& broker, bool watches_connections);

/// What a seccomp listener does with the calls that it is sent: only look at them, which needs Linux 5.7, or
/// make them for the command, which needs 5.19.
enum class Listening { kToWatch, kToAct };

/// Installs a program from compile_listening_filter, and returns its listener.
Descriptor install_listening_filter(std::string program, Listening kind);
/// The errno with which install_listening_filter would fail in this process, or 0. EBUSY means that another
/// program listens already.
int listener_error(Listening kind);

}  // namespace dshc::runtime
