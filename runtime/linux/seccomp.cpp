#include "runtime/linux/seccomp.hpp"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/netlink.h>
#include <netinet/in.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "runtime/platform/linux/system_calls.hpp"

namespace dshc::runtime {
namespace {

using Condition = scmp_arg_cmp;

/// The kernel reads most arguments as 32 bits, so the upper ones must not matter.
Condition masked(unsigned argument, scmp_datum_t mask, scmp_datum_t value) {
  return {argument, SCMP_CMP_MASKED_EQ, mask, value};
}
Condition equals(unsigned argument, scmp_datum_t value) { return masked(argument, 0xFFFFFFFF, value); }
Condition above(unsigned argument, scmp_datum_t value) { return {argument, SCMP_CMP_GT, value, 0}; }
Condition of_type(scmp_datum_t type) { return masked(1, 0xF, type); }

class Filter {
 public:
  Filter() : context_(seccomp_init(SCMP_ACT_ALLOW), seccomp_release) {
    if (!context_) throw Failure("cannot start a seccomp filter");
  }

  void refuse(const char* call, int error, std::initializer_list<Condition> conditions = {}) {
    check(seccomp_rule_add_array(context_.get(), SCMP_ACT_ERRNO(static_cast<unsigned>(error)),
                                 seccomp_syscall_resolve_name(call), static_cast<unsigned>(conditions.size()),
                                 conditions.begin()));
  }
  void refuse_socket(std::initializer_list<Condition> conditions) { refuse("socket", EACCES, conditions); }
  [[nodiscard]] std::string program() const {
    // It is shorter than any pipe, and a file would count against `ulimit -f`.
    auto [reader, writer] = make_pipe();
    check(seccomp_export_bpf(context_.get(), writer.get()));
    writer = Descriptor();
    return drained(reader);
  }

 private:
  static void check(int result) {
    errno = -result;
    must(result, "make the seccomp filter");
  }

  std::unique_ptr<void, void (*)(void*)> context_;
};

void refuse_escapes(Filter& filter) {
  for (const scmp_datum_t request : {scmp_datum_t{TIOCSTI}, scmp_datum_t{TIOCLINUX}})
    filter.refuse("ioctl", EPERM, {equals(1, request)});
  // A ring makes sockets without socket(). clone3 has its flags where no filter can read them.
  for (const char* call : {"io_uring_setup", "io_uring_enter", "io_uring_register", "clone3"})
    filter.refuse(call, ENOSYS);
  for (const char* call : {"clone", "unshare"})
    filter.refuse(call, EPERM, {masked(0, CLONE_NEWUSER, CLONE_NEWUSER)});
  for (const char* call : {"add_key", "request_key", "keyctl"}) filter.refuse(call, EPERM);
}

void refuse_ip(Filter& filter, const layers::Refused& refused, scmp_datum_t family) {
  constexpr scmp_datum_t kMultipathTcp = 262;
  const Condition ip = equals(0, family);
  if (refused.tcp) filter.refuse_socket({ip, of_type(SOCK_STREAM)});
  if (refused.udp) filter.refuse_socket({ip, of_type(SOCK_DGRAM)});
  if (!refused.other_ip) {
    if (refused.multipath_tcp) filter.refuse_socket({ip, equals(2, kMultipathTcp)});
    return;
  }
  for (const scmp_datum_t type : {SOCK_RAW, SOCK_RDM, SOCK_SEQPACKET, SOCK_DCCP, SOCK_PACKET})
    filter.refuse_socket({ip, of_type(type)});
  filter.refuse_socket({ip, above(2, IPPROTO_UDP)});
  // No other number below UDP's goes with a stream or a datagram socket.
  filter.refuse_socket({ip, equals(2, IPPROTO_ICMP)});
}

void refuse_sockets(Filter& filter, const layers::Refused& refused) {
  // Some families, such as vsock, are not even confined by a network namespace.
  for (scmp_datum_t family = AF_INET + 1; family < AF_NETLINK; ++family) {
    if (family != AF_INET6) filter.refuse_socket({equals(0, family)});
  }
  filter.refuse_socket({above(0, AF_NETLINK)});
  filter.refuse_socket({equals(0, AF_NETLINK), above(2, NETLINK_ROUTE)});
  refuse_ip(filter, refused, AF_INET);
  refuse_ip(filter, refused, AF_INET6);
  if (refused.unix_sockets) {
    filter.refuse_socket({equals(0, AF_UNIX)});
    // One of a datagram pair can send to any socket file.
    for (const scmp_datum_t type : {SOCK_DGRAM, SOCK_RAW})
      filter.refuse("socketpair", EACCES, {of_type(type)});
  }
  if (refused.listen) filter.refuse("listen", EACCES);
  if (!refused.fast_open) return;
  filter.refuse("sendmsg", EOPNOTSUPP, {masked(2, MSG_FASTOPEN, MSG_FASTOPEN)});
  for (const char* call : {"sendto", "sendmmsg"})
    filter.refuse(call, EOPNOTSUPP, {masked(3, MSG_FASTOPEN, MSG_FASTOPEN)});
}

/// What is left needs a descriptor that is open for writing.
void refuse_truncation(Filter& filter) {
  filter.refuse("truncate", EACCES);
  filter.refuse("openat2", ENOSYS);
  // The access mode 3 asks for neither reading nor writing.
  for (const scmp_datum_t mode : {scmp_datum_t{O_RDONLY}, scmp_datum_t{O_ACCMODE}}) {
    filter.refuse("open", EACCES, {masked(1, O_ACCMODE | O_TRUNC, mode | O_TRUNC)});
    filter.refuse("openat", EACCES, {masked(2, O_ACCMODE | O_TRUNC, mode | O_TRUNC)});
  }
}

}  // namespace

std::string compile_filter(const layers::Refused& refused) {
  Filter filter;
  refuse_escapes(filter);
  refuse_sockets(filter, refused);
  if (refused.truncate) refuse_truncation(filter);
  return filter.program();
}

void install_filter(std::string program) {
  const sock_fprog filter{static_cast<unsigned short>(program.size() / sizeof(sock_filter)),
                          reinterpret_cast<sock_filter*>(program.data())};
  must(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), "install the seccomp filter");
}

}  // namespace dshc::runtime
