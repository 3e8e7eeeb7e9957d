#include "runtime/seatbelt/seatbelt_runtime.hpp"

#include <filesystem>

#include "grammar/support/text.hpp"
#include "runtime/posix/posix_runtime.hpp"
#include "runtime/posix/scratch_directory.hpp"
#include "runtime/posix/trust_files.hpp"
#include "runtime/proxy/server.hpp"
#include "runtime/seatbelt/command_process.hpp"
#include "runtime/seatbelt/system_log.hpp"
#include "targets/common/proxied.hpp"
#include "targets/seatbelt/launch.hpp"
#include "targets/seatbelt/seatbelt.hpp"

namespace dshc::runtime {
namespace {

/// The real path, since that is what a profile has to allow.
std::string real_path_of_dshc(const MacSystem& system) {
  std::error_code error;
  std::string path = std::filesystem::canonical(system.dshc, error).string();
  if (error) throw Failure("cannot find dshc's own file: " + error.message());
  return path;
}

/// The option that names the terminal of one of the standard streams, or nothing if none is a terminal.
std::vector<std::string> terminal_option() {
  for (const int stream : {STDIN_FILENO, STDERR_FILENO, STDOUT_FILENO}) {
    if (const char* name = ttyname(stream))
      return {"-D", sformat("{}={}", seatbelt::kTerminalParameter, name)};
  }
  return {};
}

/// The proxy has no process of its own, as it has on Linux, because macOS's resolver does not survive a fork.
/// It is served by the same loop that waits for the command.
class SeatbeltSandbox final : public Sandbox {
 public:
  /// Starts a first stage that is not confined.
  SeatbeltSandbox(const MacSystem& system, const Streams& streams)
      : process_(std::in_place, std::vector{real_path_of_dshc(system)}, streams) {}

  /// Starts a first stage under the profile for `view`.
  SeatbeltSandbox(Runtime& runtime, const MacSystem& system, const FileView& view,
                  const LaunchOptions& options, Gaps& gaps) {
    const std::string tag = "dshc-" + runtime.random_id();
    log_.emplace(runtime, system.log, tag);
    seatbelt::LaunchFacts facts{real_path_of_dshc(system), tag};
    if (has_proxied_hosts(view.effective) || !options.proxy.keys.empty()) {
      proxy::Settings settings{proxy::Upstreams(options.caller.environment), options.proxy};
      settings.report_to(failures_);
      facts.has_upstream = settings.upstreams.any();
      facts.proxy_port = network_.proxy = open_proxy(view.effective, settings);
    }
    if (needs_tls(options.proxy.keys)) {
      facts.certificates = trust_files_.emplace(place_for_own_files(options)).path();
      require_trust_files_visible(view.effective, facts.certificates);
      network_.trust_variables =
          write_trust_files(facts.certificates, proxy_->authority(), options.proxy.roots);
    }
    std::vector<std::string> launcher = terminal_option();
    launcher.insert(launcher.begin(), system.sandbox_exec);
    if (options.has_private_tmpdir)
      launcher.insert(launcher.end(), {"-D", sformat("{}=1", seatbelt::kOwnTmpdirParameter)});
    launcher.insert(launcher.end(),
                    {"-p", seatbelt::launch_profile(view, facts, gaps), "--", facts.first_stage});
    process_.emplace(launcher, options.streams);
  }

  /// See CommandProcess::await_ready.
  [[nodiscard]] Availability await_ready() { return process_->await_ready(); }

  OpenedNetwork open_network() override { return network_; }

  Ending run(const Command& command) override {
    if (proxy_) return run_with_proxy(command);
    asio::io_context context(1);
    return process_->run(command, context);
  }

  [[nodiscard]] std::string output() const override { return process_->output(); }
  [[nodiscard]] std::vector<Denial> denials() const override {
    return log_ ? log_->denials() : std::vector<Denial>{};
  }
  [[nodiscard]] std::vector<FailedConnection> failed_connections() const override { return failures_; }

 private:
  unsigned open_proxy(const EffectivePolicy& effective, const proxy::Settings& settings) {
    // The profile opens the port on both loopback addresses, so no other server may have it on either. The
    // port that is free on the first is now and then taken on the second.
    constexpr int kAttempts = 5;
    proxy_.emplace(effective, settings);
    for (int attempt = 1;; ++attempt) {
      try {
        return proxy_->listen(proxy::Entrance::kProxy, {"127.0.0.1", "::1"}, 0);
      } catch (const SystemError& error) {
        if (attempt == kAttempts) throw Failure("cannot open the proxy's port: " + error.message());
      }
    }
  }

  Ending run_with_proxy(const Command& command) {
    const Ending ending = process_->run(command, proxy_->context());
    proxy_->flush();
    proxy_.reset();
    return ending;
  }

  std::optional<SystemLog> log_;
  std::vector<FailedConnection> failures_;
  std::optional<proxy::Server> proxy_;
  std::optional<ScratchDirectory> trust_files_;
  OpenedNetwork network_;
  std::optional<CommandProcess> process_;
};

class SeatbeltBackend final : public Backend {
 public:
  SeatbeltBackend(Runtime& runtime, const MacSystem& system) : runtime_(runtime), system_(system) {}

  [[nodiscard]] TargetId id() const override { return TargetId::kSeatbelt; }
  [[nodiscard]] bool has_namespaces() const override { return false; }

  std::optional<std::string> known_problem(const LaunchOptions& options) override {
    if (options.live) return "`--live` is for Linux; Seatbelt keeps denies in force without it";
    for (const HeldKey& held : options.proxy.keys) {
      if (std::ranges::any_of(held.origins, &WebOrigin::is_loopback))
        return sformat("`{}` is for loopback, which on macOS is reached without the proxy", held.variable);
    }
    if (access(system_.sandbox_exec.c_str(), X_OK) != 0) return system_.sandbox_exec + " is missing";
    return std::nullopt;
  }

  Prepared prepare(const FileView& view, const LaunchOptions& options, Gaps& gaps) override {
    auto sandbox = std::make_unique<SeatbeltSandbox>(runtime_, system_, view, options, gaps);
    const Availability started = sandbox->await_ready();
    if (started.works) return {std::move(sandbox)};
    if (started.details.find("sandbox_apply") == std::string::npos) return {nullptr, started.details};
    return {nullptr, "dshc is itself in a sandbox, and macOS cannot start one inside another"};
  }

 private:
  Runtime& runtime_;
  const MacSystem& system_;
};

class SeatbeltRuntime final : public PosixRuntime {
 public:
  explicit SeatbeltRuntime(MacSystem system) : system_(std::move(system)) {}

  [[nodiscard]] Os os() const override { return Os::kMacos; }

  Backends backends() override {
    Backends one;
    one.push_back(std::make_unique<SeatbeltBackend>(*this, system_));
    return one;
  }

  Availability availability(TargetId /*target*/) override {
    return CommandProcess(
               {system_.sandbox_exec, "-p", "(version 1) (allow default)", "--", real_path_of_dshc(system_)},
               {})
        .await_ready();
  }

  std::unique_ptr<Sandbox> unconfined(const Streams& streams) override {
    auto sandbox = std::make_unique<SeatbeltSandbox>(system_, streams);
    const Availability started = sandbox->await_ready();
    if (!started.works) throw Failure(started.details);
    return sandbox;
  }

  /// Prefers the user's temporary directory to `parent`. Apple's programs find theirs with `confstr`, which
  /// can be pointed only at a directory in that one; see seatbelt::kTmpdirNameVariable.
  std::unique_ptr<TemporaryDirectory> temporary_directory(const std::string& parent) override {
    const std::string of_user = system_.user_temporary_directory();
    return PosixRuntime::temporary_directory(of_user.empty() ? parent : of_user);
  }

  std::unique_ptr<Decoys> decoys() override {
    throw Failure("on macOS, `verify` tries only Seatbelt", "leave out `--launcher` and `--target`");
  }

 private:
  MacSystem system_;
};

}  // namespace

std::unique_ptr<Runtime> seatbelt_runtime(MacSystem system) {
  return std::make_unique<SeatbeltRuntime>(std::move(system));
}

}  // namespace dshc::runtime
