#include "runtime/linux/availability.hpp"

#include <spawn.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "grammar/support/text.hpp"
#include "runtime/linux/init_process.hpp"
#include "runtime/linux/seccomp.hpp"
#include "runtime/platform/posix/system_calls.hpp"

namespace dshc::runtime {
namespace {

/// The number in a file of /proc/sys/kernel, or 0.
int kernel_setting(const std::string& name) {
  int value = 0;
  std::ifstream("/proc/sys/kernel/" + name) >> value;
  return value;
}

}  // namespace

unsigned landlock_abi() {
  constexpr unsigned kAskVersion = 1;
  const long abi = syscall(SYS_landlock_create_ruleset, nullptr, 0, kAskVersion);
  return abi < 0 ? 0 : static_cast<unsigned>(abi);
}

std::string enclosure_remedy(const std::string& error) {
  const auto mentions = [&](const char* text) { return error.find(text) != std::string::npos; };
  if (mentions("Unknown option")) return "; this bwrap is too old: `run` needs 0.5, and compiled options 0.8";
  if (!mentions("namespace") && !mentions("uid map") && !mentions("RTM_NEW")) return "";
  if (kernel_setting("apparmor_restrict_unprivileged_userns") == 1) {
    return "; AppArmor restricts user namespaces here: dshc's .deb has a profile that allows them for "
           "/usr/bin/dshc, which adds a private /tmp and network, rules that name hosts, and `--live`";
  }
  return "; user namespaces seem to be blocked: allow them in AppArmor (dshc's .deb has a profile), in the "
         "container's seccomp profile, or with the sysctl user.max_user_namespaces";
}

Availability try_enclosure(const std::string& bwrap) {
  const OwnProgram program;
  Enclosure least{bwrap::isolation(true), bwrap,
                  bwrap.empty() ? "" : sformat("/proc/self/fd/{}", program.descriptor())};
  const bwrap::Options mounts{{"--ro-bind", "/", "/"}, {"--dev", "/dev"}, {"--proc", "/proc"}};
  least.options.push_back({"--as-pid-1"});
  least.options.insert(least.options.end(), mounts.begin(), mounts.end());
  InitProcess init(least, program, {});
  if (bwrap.empty()) init.mount({{}, mounts});
  init.confine({.is_none = true});
  return init.await_ready();
}

Availability linux_availability() {
  if (landlock_abi() < 2) return {false, "it needs Landlock ABI 2"};
  const Availability own = try_enclosure("");
  if (!own.works && !bwrap_availability().works) return {false, own.details + enclosure_remedy(own.details)};
  const Availability broker = listening_availability(Listening::kToAct);
  return {true, sformat("{} bwrap{}", own.works ? "without" : "through",
                        broker.works ? "" : ", but with no broker, since " + broker.details)};
}

Availability listening_availability(Listening kind) {
  if (const int error = listener_error(kind); error != 0) {
    return {false, error == EBUSY
                       ? "another program, such as an outer dshc or WSL, is listening to system calls"
                       : "the kernel is older than Linux 5.19, or forbids a seccomp listener"};
  }
  char byte = 0;
  const iovec own{&byte, 1};
  if (kernel_setting("yama/ptrace_scope") >= 2 || process_vm_readv(getpid(), &own, 1, &own, 1, 0) != 1)
    return {false, "no process may read another's memory here"};
  std::error_code ignored;
  if (std::filesystem::read_symlink("/proc/self", ignored) != std::to_string(getpid()))
    return {false, "/proc belongs to another PID namespace"};
  return {true};
}

Availability landlock_availability() {
  const unsigned abi = landlock_abi();
  if (abi == 0) return {false, "this kernel has no Landlock, or has it switched off"};
  return {true, sformat("at ABI {}{}", abi,
                        abi < kLatestLandlockAbi ? sformat("; compile with `--abi {}`", abi) : "")};
}

Availability bwrap_availability() {
  auto [messages, writer] = make_pipe();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, writer.get(), STDERR_FILENO);
  const std::vector<std::string> arguments = split(
      "bwrap --unshare-user --disable-userns --unshare-pid --unshare-net --ro-bind / / --proc /proc -- true",
      ' ');
  pid_t child = 0;
  const int error = posix_spawnp(&child, "bwrap", &actions, nullptr, pointers_to(arguments).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  writer = Descriptor();
  if (error != 0) return {false, "bwrap is not installed"};
  const std::string message = drained(messages);
  int status = 0;
  if (waitpid(child, &status, 0) == child && status == 0) return {true};
  return {false, message.empty() ? "bwrap failed"
                                 : message.substr(0, message.find('\n')) + enclosure_remedy(message)};
}

}  // namespace dshc::runtime
