// A place in which one command can run, whichever back end has set it up.
#pragma once

#include "compiler/host/host.hpp"
#include "runtime/events/attempts.hpp"
#include "runtime/events/connection.hpp"
#include "runtime/events/denials.hpp"
#include "runtime/launch/credentials.hpp"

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
  /// Whether standard output goes to dshc's standard error, which leaves dshc's standard output to dshc.
  bool output_to_errors = false;
};

struct Command {
  std::vector<std::string> arguments;
  /// The whole environment: nothing is inherited.
  Environment environment{};
  std::string directory{};
  /// The directories in which to look for the program, as PATH lists them.
  std::string search_path{};
  /// Seconds after which the command is killed, with all that it has started; 0 for no limit.
  unsigned timeout = 0;
  /// Whether to run the probe of `verify`, with `arguments`, instead of a program.
  bool is_probe = false;
};

/// The status of a command that was killed, as a shell reports SIGKILL.
inline constexpr int kKilledStatus = 128 + 9;

/// How a command has ended. Its status alone does not tell, since a command can exit with any.
struct Ending {
  enum class Cause {
    kExit,
    kSignal,
    kTimeLimit,
    /// The program could not be found or executed.
    kNotExecuted,
  };
  Cause cause = Cause::kSignal;
  /// As a shell would report it: 128 + N for the signal N.
  int status = kKilledStatus;
};

struct ProxyOptions {
  ConnectionRecorder record{};
  std::vector<HeldKey> keys{};
  TrustedRoots roots{};
  /// Only for a back end with namespaces. The sandbox then has a private network, whatever the rules say.
  ConsentCheck consent{};
};

/// What became of a sandbox's network.
struct OpenedNetwork {
  /// The loopback port for the proxy variables, as seen from inside; nothing if the rules need none.
  std::optional<unsigned> proxy{};
  /// The `listen` ports that could not be opened on the host.
  std::vector<unsigned> unavailable{};
  /// Whether the sandbox has a network of its own that the proxy serves.
  bool is_private = false;
  /// If not empty, why only clients that use the proxy variables reach other machines.
  std::string problem{};
  /// The variables that make programs trust the proxy where it intercepts TLS.
  Environment trust_variables{};
};

/// Destroying a sandbox ends every process in it, and every process that serves it.
class Sandbox {
 public:
  virtual ~Sandbox() = default;

  /// Starts the proxy, if the rules need one. Until then such a sandbox can reach nothing. Throws Failure.
  virtual OpenedNetwork open_network() = 0;

  /// Runs the command to its end. Signals, job control and the terminal work as if dshc were not there.
  /// Throws only if the command has not been started.
  virtual Ending run(const Command& command) = 0;

  /// After run(): what the command wrote, if Streams::capture_output was set.
  [[nodiscard]] virtual std::string output() const = 0;
  /// After run(): the accesses that the broker, the live view or Seatbelt refused; none without those. Throws
  /// Failure if they cannot be found out.
  [[nodiscard]] virtual std::vector<Denial> denials() const = 0;
  /// After run(): nothing unless the files were watched; see LaunchOptions::watches_files.
  [[nodiscard]] virtual std::optional<AttemptLog> attempts() const { return std::nullopt; }
  /// After run(): the first connections that failed without their client being told why, each listed once.
  [[nodiscard]] virtual std::vector<FailedConnection> failed_connections() const { return {}; }
};

}  // namespace dshc::runtime
