// A place in which one command can run, whichever back end has set it up.
#pragma once

#include "compiler/host/host.hpp"
#include "runtime/events/connection.hpp"
#include "runtime/events/denials.hpp"

namespace dshc::runtime {

/// What a command gets in place of dshc's own standard streams. By default it inherits all three.
struct Streams {
  /// The bytes of standard input.
  std::optional<std::string> input{};
  /// Whether standard output is kept for Sandbox::output().
  bool capture_output = false;
  /// If set, standard error is a pipe, and this is given each piece that comes through. Returning false
  /// closes the pipe. It must not throw.
  std::function<bool(std::string_view)> errors{};
};

struct Command {
  std::vector<std::string> arguments;
  /// The whole environment: nothing is inherited.
  Environment environment{};
  std::string directory{};
  /// The directories in which to look for the program, as PATH lists them.
  std::string search_path{};
  /// Seconds after which the command is killed; 0 for no limit.
  unsigned timeout = 0;
  /// Whether to run the probe of `verify`, with `arguments`, instead of a program.
  bool is_probe = false;
};

/// The status of a command that was killed, as a shell reports SIGKILL.
inline constexpr int kKilledStatus = 128 + 9;

struct ProxyOptions {
  /// On Linux, the program that looks host names up (see find_resolver), or "" if there is none to trust.
  std::string resolver;
  ConnectionRecorder record{};
};

/// What became of a sandbox's network.
struct NetworkPorts {
  /// The loopback port of the proxy, as seen from inside; nothing if the sandbox has no proxy.
  std::optional<unsigned> proxy{};
  /// The `listen` ports that could not be opened on the host.
  std::vector<unsigned> unavailable{};
};

/// Destroying a sandbox ends every process in it, and every process that serves it.
class Sandbox {
 public:
  virtual ~Sandbox() = default;

  /// Starts the proxy, if the rules need one. Until then such a sandbox can reach nothing. Throws Failure.
  virtual NetworkPorts open_network() = 0;

  /// Runs the command to its end, and returns its status as a shell would report it. Signals, job control
  /// and the terminal work as if dshc were not there. Throws only if the command has not been started.
  virtual int run(const Command& command) = 0;

  /// After run(): what the command wrote, if Streams::capture_output was set.
  [[nodiscard]] virtual std::string output() const = 0;
  /// After run(): the accesses that the broker, the live view or Seatbelt refused; none without those. Throws
  /// Failure if they cannot be found out.
  [[nodiscard]] virtual std::vector<Denial> denials() const = 0;
};

}  // namespace dshc::runtime
