#include "runtime/linux/confinement.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <cstring>

#include "grammar/support/text.hpp"
#include "runtime/linux/broker/server.hpp"
#include "runtime/linux/channel.hpp"
#include "runtime/linux/landlock_layer.hpp"
#include "runtime/linux/seccomp.hpp"
#include "runtime/platform/posix/system_calls.hpp"
#include "runtime/platform/process.hpp"
#include "runtime/verify/probe.hpp"

namespace dshc::runtime {
namespace {

/// Forks the command's process, in which `confine` is called before the command is executed.
pid_t fork_command(const Job& job, const std::function<void()>& confine) {
  const auto command = static_cast<pid_t>(must(fork(), "start the command"));
  if (command != 0) return command;
  try {
    // If the policy does not allow the caller's directory, the mounts may have hidden it. The command then
    // starts in the root.
    if (chdir(job.directory.c_str()) != 0) must(chdir("/"), "change directory");
    confine();
    close_others({});
    must(setenv("PATH", job.search_path.c_str(), 1), "set the search path");
  } catch (const std::exception& error) {
    exit_child(kLaunchFailed, error.what());
  }
  std::vector<char*> environment = pointers_to(job.environment);
  sigprocmask(SIG_SETMASK, &job.signal_mask, nullptr);
  if (job.is_probe) {
    environ = environment.data();
    _exit(run_probe(job.arguments));
  }
  execvpe(job.arguments.front().c_str(), pointers_to(job.arguments).data(), environment.data());
  const bool missing = errno == ENOENT || errno == ENOTDIR;
  exit_child(
      missing ? 127 : 126,
      sformat("cannot run `{}`: {}{}", job.arguments.front(), std::strerror(errno),
              job.confinement ? "; the policy must let it, and its interpreter, be read and run" : ""));
}

/// The command's layer nests inside the broker's, so the broker can read the command's memory, and the
/// command cannot trace the broker.
pid_t start_with_broker(const Job& job, int denials, int proc) {
  const Confinement& confinement = job.confinement.value();
  rlimit file_limit{};
  getrlimit(RLIMIT_NOFILE, &file_limit);
  platform::raise_file_limit();
  auto server = std::make_unique<broker::Server>(confinement.broker.value(), confinement.ruleset.value(),
                                                 denials, proc);
  auto [receiver, sender] = make_socket_pair();
  const pid_t command = fork_command(job, [&, socket = sender.get()] {
    // The probe is not executed, and would otherwise stay as unreadable as the init.
    if (job.is_probe) prctl(PR_SET_DUMPABLE, 1);
    server->command_layer().enter();
    install_filter(confinement.filter);
    send_descriptor(socket, install_listening_filter(confinement.broker_filter).get());
    setrlimit(RLIMIT_NOFILE, &file_limit);
  });
  sender = Descriptor();
  // Without a listener the command's process has failed, and has said why.
  if (Descriptor listener = receive_descriptor(receiver.get()))
    broker::serve_in_background(std::move(server), std::move(listener));
  return command;
}

}  // namespace

pid_t start_command(const Job& job, int denials, int proc) {
  if (!job.confinement) {
    if (!job.unconfined) throw InternalError("the command has no confinement");
    return fork_command(job, [] {});
  }
  const Confinement& confinement = *job.confinement;
  // A command that root starts could otherwise open raw sockets, and read other processes' environments.
  must(drop_capabilities(confinement.kept), "drop capabilities");
  must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "give up new privileges");
  if (confinement.broker) return start_with_broker(job, denials, proc);
  return fork_command(job, [&] {
    if (confinement.ruleset) LandlockLayer(*confinement.ruleset).enter();
    install_filter(confinement.filter);
  });
}

}  // namespace dshc::runtime
