#include "runtime/linux/seccomp.hpp"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <thread>

#include "runtime/linux/broker/calls.hpp"
#include "runtime/linux/network/connect_watch.hpp"
#include "runtime/platform/posix/system_calls.hpp"

namespace dshc::runtime {
namespace {

/// Matches the type argument of socket() or socketpair(), ignoring flags such as SOCK_CLOEXEC.
Condition of_type(scmp_datum_t type) { return masked(1, 0xF, type); }

void refuse_socket(FilterBuilder& filter, FilterBuilder::Conditions conditions) {
  filter.refuse("socket", EACCES, conditions);
}

/// Refuses the calls that could be used to escape any sandbox, whatever its policy.
void refuse_escapes(FilterBuilder& filter) {
  for (const scmp_datum_t request : {scmp_datum_t{TIOCSTI}, scmp_datum_t{TIOCLINUX}})
    filter.refuse("ioctl", EPERM, {equals(1, request)});
  // io_uring can create sockets without calling socket(), which would bypass the rules on that call. clone3
  // passes its flags in memory, where seccomp cannot check for CLONE_NEWUSER. ENOSYS makes programs fall back
  // to the older calls.
  for (const char* call : {"io_uring_setup", "io_uring_enter", "io_uring_register", "clone3"})
    filter.refuse(call, ENOSYS);
  for (const char* call : {"clone", "unshare"})
    filter.refuse(call, EPERM, {masked(0, CLONE_NEWUSER, CLONE_NEWUSER)});
  for (const char* call : {"add_key", "request_key", "keyctl"}) filter.refuse(call, EPERM);
}

/// Refuses the sockets of one IP `family` (AF_INET or AF_INET6) that `refused` rules out.
void refuse_ip(FilterBuilder& filter, const layers::Refused& refused, scmp_datum_t family) {
  constexpr scmp_datum_t kMultipathTcp = 262;
  const Condition ip = equals(0, family);
  if (refused.tcp) refuse_socket(filter, {ip, of_type(SOCK_STREAM)});
  if (refused.udp) refuse_socket(filter, {ip, of_type(SOCK_DGRAM)});
  if (!refused.other_ip) {
    if (refused.multipath_tcp) refuse_socket(filter, {ip, equals(2, kMultipathTcp)});
    return;
  }
  for (const scmp_datum_t type : {SOCK_RAW, SOCK_RDM, SOCK_SEQPACKET, SOCK_DCCP, SOCK_PACKET})
    refuse_socket(filter, {ip, of_type(type)});
  refuse_socket(filter, {ip, above(2, IPPROTO_UDP)});
  // Below IPPROTO_UDP, the only protocol other than TCP that works with a stream or datagram socket is ICMP.
  refuse_socket(filter, {ip, equals(2, IPPROTO_ICMP)});
}

void refuse_sockets(FilterBuilder& filter, const layers::Refused& refused) {
  // Allow only Unix, IP and routing netlink sockets. Some other families, such as vsock, are not confined
  // even by a network namespace.
  for (scmp_datum_t family = AF_INET + 1; family < AF_NETLINK; ++family) {
    if (family != AF_INET6) refuse_socket(filter, {equals(0, family)});
  }
  refuse_socket(filter, {above(0, AF_NETLINK)});
  filter.refuse("socketpair", EOPNOTSUPP, {above(0, AF_UNIX)});
  refuse_socket(filter, {equals(0, AF_NETLINK), above(2, NETLINK_ROUTE)});
  refuse_ip(filter, refused, AF_INET);
  refuse_ip(filter, refused, AF_INET6);
  if (refused.unix_sockets) {
    refuse_socket(filter, {equals(0, AF_UNIX)});
    // A datagram socket from socketpair() can still send to any socket file, so refuse those too. For
    // AF_UNIX, SOCK_RAW also gives a datagram socket.
    for (const scmp_datum_t type : {SOCK_DGRAM, SOCK_RAW})
      filter.refuse("socketpair", EACCES, {of_type(type)});
  }
  if (refused.listen) filter.refuse("listen", EACCES);
  if (!refused.fast_open) return;
  filter.refuse("sendmsg", EOPNOTSUPP, {masked(2, MSG_FASTOPEN, MSG_FASTOPEN)});
  for (const char* call : {"sendto", "sendmmsg"})
    filter.refuse(call, EOPNOTSUPP, {masked(3, MSG_FASTOPEN, MSG_FASTOPEN)});
}

/// Refuses truncating a file without opening it for writing, which Landlock does not control below ABI 3. The
/// remaining ways to truncate need write access to the file, which Landlock does check.
void refuse_truncation(FilterBuilder& filter, bool has_broker) {
  // The broker decides about every truncate() itself.
  if (!has_broker) filter.refuse("truncate", EACCES);
  // openat2 passes its flags in memory, where seccomp cannot check for O_TRUNC.
  filter.refuse("openat2", ENOSYS);
  // O_ACCMODE (3) as an access mode opens a file for neither reading nor writing, but O_TRUNC still
  // works with it.
  for (const scmp_datum_t mode : {scmp_datum_t{O_RDONLY}, scmp_datum_t{O_ACCMODE}}) {
    filter.refuse("open", EACCES, {masked(1, O_ACCMODE | O_TRUNC, mode | O_TRUNC)});
    filter.refuse("openat", EACCES, {masked(2, O_ACCMODE | O_TRUNC, mode | O_TRUNC)});
  }
}

unsigned long listener_flags(Listening kind) {
  // SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV came with Linux 5.19. Without it, a signal would make the caller
  // repeat a call that the broker has already made.
  constexpr unsigned long kWaitKillable = 1UL << 5U;
  // TSYNC_ESRCH changes nothing here. It shows that the kernel is Linux 5.7 or later, which can let a call go
  // on.
  return SECCOMP_FILTER_FLAG_NEW_LISTENER |
         (kind == Listening::kToAct ? kWaitKillable : SECCOMP_FILTER_FLAG_TSYNC_ESRCH);
}

long install(std::string& program, unsigned long flags) {
  const sock_fprog filter{static_cast<unsigned short>(program.size() / sizeof(sock_filter)),
                          reinterpret_cast<sock_filter*>(program.data())};
  return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter);
}

}  // namespace

std::string compile_filter(const layers::Inner& inner) {
  const layers::Refused& refused = inner.refused;
  FilterBuilder filter;
  refuse_escapes(filter);
  refuse_sockets(filter, refused);
  if (refused.others_limits) filter.refuse("prlimit64", EPERM, {above(0, 0), above(2, 0)});
  if (refused.truncate) refuse_truncation(filter, inner.broker.has_value());
  return filter.program();
}

void install_filter(std::string program) { must(install(program, 0), "install the seccomp filter"); }

std::string compile_listening_filter(const std::optional<layers::Broker>& broker, bool watches_connections) {
  if (!broker && !watches_connections) return "";
  FilterBuilder filter;
  if (broker) broker::add_calls(filter, *broker);
  if (watches_connections) ConnectWatch::add_calls(filter);
  // The listener could not read the arguments of a process that has made itself undumpable.
  filter.refuse("prctl", 0, {equals(0, PR_SET_DUMPABLE), equals(1, 0)});
  return filter.program();
}

Descriptor install_listening_filter(std::string program, Listening kind) {
  return Descriptor(
      static_cast<int>(must(install(program, listener_flags(kind)), "install the broker's filter")));
}

int listener_error(Listening kind) {
  // The kernel checks the flags before it reads the program.
  syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, listener_flags(kind), nullptr);
  if (errno != EFAULT) return errno;
  if (prctl(PR_GET_SECCOMP) == 0) return 0;
  // The only way to find out whether an existing filter has a listener is to install another. A filter cannot
  // be removed, so this is done in a thread that then ends.
  std::string allowing_all = FilterBuilder().program();
  int error = 0;
  std::thread([&] {
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    error = Descriptor(static_cast<int>(install(allowing_all, listener_flags(kind)))) ? 0 : errno;
  }).join();
  return error;
}

}  // namespace dshc::runtime
