#include "runtime/linux/confinement.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <cstring>

#include "grammar/support/text.hpp"
#include "runtime/linux/broker/server.hpp"
#include "runtime/linux/channel.hpp"
#include "runtime/linux/landlock_layer.hpp"
#include "runtime/linux/network/connect_watch.hpp"
#include "runtime/linux/notifications.hpp"
#include "runtime/linux/seccomp.hpp"
#include "runtime/platform/posix/system_calls.hpp"
#include "runtime/platform/process.hpp"
#include "runtime/verify/probe.hpp"

namespace dshc::runtime {
namespace {

/// Returns errno if the program cannot be executed.
int execute(const Job& job) {
  // If the policy does not allow the caller's directory, the mounts may have hidden it. The command then
  // starts in the root.
  if (chdir(job.directory.c_str()) != 0) must(chdir("/"), "change directory");
  must(setenv("PATH", job.search_path.c_str(), 1), "set the search path");
  std::vector<char*> environment = pointers_to(job.environment);
  sigprocmask(SIG_SETMASK, &job.signal_mask, nullptr);
  if (job.is_probe) {
    // The probe runs without an exec, so it is still undumpable like the init, and the broker could not read
    // its memory.
    prctl(PR_SET_DUMPABLE, 1);
    environ = environment.data();
    _exit(run_probe(job.arguments));
  }
  execvpe(job.arguments.front().c_str(), pointers_to(job.arguments).data(), environment.data());
  return errno;
}

/// Forks the command's process, which waits for its Job. Unless `confine` is empty, the new process first
/// calls it with its own end of the channel.
WaitingCommand fork_command(const std::function<void(int channel)>& confine) {
  auto [outer, inner] = make_socket_pair();
  const pid_t process = must(fork(), "start the command");
  if (process != 0) return {process, std::move(outer)};
  const auto give_up = [channel = inner.get()](int status, const std::string& message) {
    send(channel, {Message::kNotExecuted});
    exit_child(status, message);
  };
  try {
    if (confine) confine(inner.get());
    close_others({inner.get()});
    fcntl(inner.get(), F_SETFD, FD_CLOEXEC);
    if (const auto bytes = receive_payload(inner.get())) {
      const auto job = deserialised<Job>(*bytes);
      const int error = execute(job);
      give_up(error == ENOENT || error == ENOTDIR ? 127 : 126,
              sformat("cannot run `{}`: {}{}", job.arguments.front(), std::strerror(error),
                      confine ? "; the policy must let it, and its interpreter, be read and run" : ""));
    }
  } catch (const std::exception& error) {
    give_up(kLaunchFailed, error.what());
  }
  _exit(kLaunchFailed);
}

/// What answers the calls that the command's second seccomp filter sends.
struct Listeners {
  std::optional<ConnectWatch> watch;
  std::optional<broker::Server> broker;

  void handle(int listener, const seccomp_notif& notification) {
    if (broker) broker->watch(listener, notification);
    if (!watch || !watch->handle(listener, notification)) broker.value().handle(listener, notification);
  }
};

}  // namespace

WaitingCommand start_command(const Confinement& confinement, const InitDescriptors& descriptors) {
  if (confinement.filter.empty()) {
    if (!confinement.is_none) throw InternalError("the command has no confinement");
    return fork_command({});
  }
  // A command that root starts could otherwise open raw sockets, and read other processes' environments.
  must(drop_capabilities(confinement.kept), "drop capabilities");
  must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "give up new privileges");
  rlimit file_limit{};
  getrlimit(RLIMIT_NOFILE, &file_limit);
  platform::raise_file_limit();

  const auto listeners = std::make_shared<Listeners>();
  if (confinement.watches_connections) listeners->watch.emplace(descriptors.announcements, descriptors.proc);
  // The command's layer nests inside the broker's, so the broker can read the command's memory, and the
  // command cannot trace the broker.
  std::optional<LandlockLayer> layer;
  if (confinement.broker) {
    listeners->broker.emplace(*confinement.broker, confinement.ruleset.value(), descriptors.denials,
                              descriptors.proc);
  } else if (confinement.ruleset) {
    layer.emplace(*confinement.ruleset);
  }
  const bool listens = listeners->watch || listeners->broker;
  WaitingCommand command = fork_command([&](int channel) {
    if (listeners->broker) listeners->broker->command_layer().enter();
    if (layer) layer->enter();
    install_filter(confinement.filter);
    if (listens) {
      const Listening kind = listeners->broker ? Listening::kToAct : Listening::kToWatch;
      send_descriptor(channel, install_listening_filter(confinement.listening_filter, kind).get());
    }
    setrlimit(RLIMIT_NOFILE, &file_limit);
  });
  if (!listens) return command;
  Descriptor listener = receive_descriptor(command.channel.get());
  must(listener.get(), "start the broker");
  serve_in_background(std::move(listener), std::bind_front(&Listeners::handle, listeners));
  return command;
}

}  // namespace dshc::runtime
