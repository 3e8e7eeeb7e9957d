#include "runtime/linux/namespaces.hpp"

#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <csignal>

#include "grammar/support/text.hpp"
#include "runtime/linux/mount_tree.hpp"
#include "runtime/platform/posix/system_calls.hpp"

namespace dshc::runtime {
namespace {

bool asks_for(const bwrap::Options& options, std::string_view name) {
  return std::ranges::any_of(options, [&](const bwrap::Option& option) { return option.front() == name; });
}

void make_private_network() {
  must(unshare(CLONE_NEWNET), "make a network namespace");
  const Descriptor control(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq loopback{{"lo"}, {}};
  loopback.ifr_flags = IFF_UP;
  must(control ? ioctl(control.get(), SIOCSIFFLAGS, &loopback) : -1, "start the namespace's loopback");
}

}  // namespace

Identity own_identity() { return {geteuid(), getegid()}; }

void map_identity(const Identity& identity) {
  for (const auto& [file, text] : {std::pair<const char*, std::string>{"/proc/self/setgroups", "deny"},
                                   {"/proc/self/uid_map", sformat("{0} {0} 1", identity.user)},
                                   {"/proc/self/gid_map", sformat("{0} {0} 1", identity.group)}}) {
    const Descriptor map(open(file, O_WRONLY | O_CLOEXEC));
    if (!map || !write_fully(map.get(), text)) fail_to("set up a user namespace");
  }
}

pid_t fork_into_namespaces(const bwrap::Options& options) {
  // The child makes its network itself. That is the slowest step, and the parent has work to do meanwhile.
  unsigned long flags = CLONE_NEWNS | SIGCHLD;
  for (const auto& [name, flag] : {std::pair<const char*, unsigned>{"--unshare-user", CLONE_NEWUSER},
                                   {"--unshare-pid", CLONE_NEWPID},
                                   {"--unshare-ipc", CLONE_NEWIPC},
                                   {"--unshare-uts", CLONE_NEWUTS},
                                   {"--unshare-cgroup-try", CLONE_NEWCGROUP}}) {
    if (asks_for(options, name)) flags |= flag;
  }
  return static_cast<pid_t>(must(syscall(SYS_clone, flags, nullptr, nullptr, nullptr, 0), "make namespaces"));
}

void set_up_namespaces(const bwrap::Options& options, const Identity& identity) {
  if (asks_for(options, "--die-with-parent")) prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (asks_for(options, "--unshare-user")) map_identity(identity);
  if (asks_for(options, "--unshare-net")) make_private_network();
  keep_mounts_private();
}

}  // namespace dshc::runtime
