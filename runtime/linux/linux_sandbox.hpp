// A running sandbox init, with the processes that serve it from outside.
#pragma once

#include "runtime/linux/init_process.hpp"
#include "runtime/linux/live/server.hpp"
#include "runtime/linux/network/private_network.hpp"
#include "runtime/posix/scratch_directory.hpp"

namespace dshc::runtime {

/// Whether a sandbox with mounts has a /proc.
bool shows_proc(const EffectivePolicy& effective);

/// What a sandbox may use of this machine's kernel.
struct Kernel {
  unsigned landlock_abi = 0;
  /// Whether the seccomp listener that a ConnectWatch needs can be installed.
  bool can_watch = false;
};

class LinuxSandbox final : public Sandbox {
 public:
  /// Starts an init that will confine nothing.
  explicit LinuxSandbox(const Streams& streams);

  /// Starts as much of a sandbox for `backend` as needs no view. If the back end has mounts, the bwrap at
  /// `bwrap_path` makes them, or dshc itself if that is empty.
  LinuxSandbox(const layers::Backend& backend, std::string bwrap_path, const EffectivePolicy& effective,
               const LaunchOptions& options, Kernel kernel);
  /// Plans the rest, and has it set up. Does not wait for that.
  void enforce(const FileView& view, const LaunchOptions& options, Gaps& gaps);

  /// See InitProcess.
  [[nodiscard]] bool has_started() const { return init_->has_started(); }
  [[nodiscard]] Availability await_ready() { return init_->await_ready(); }

  OpenedNetwork open_network() override { return network_ ? network_->open() : OpenedNetwork(); }
  Ending run(const Command& command) override;
  [[nodiscard]] std::string output() const override { return init_->output(); }
  [[nodiscard]] std::vector<Denial> denials() const override {
    return live_ ? live_->denials() : init_->denials();
  }
  [[nodiscard]] std::optional<AttemptLog> attempts() const override {
    return watches_files_ ? std::optional(init_->attempts()) : std::nullopt;
  }
  [[nodiscard]] std::vector<FailedConnection> failed_connections() const override {
    return network_ ? network_->failed_connections() : std::vector<FailedConnection>();
  }

 private:
  /// Has `launch` show `contents` in place of the file at `path`.
  void provide(const std::string& path, const std::string& contents, bwrap::Launch& launch) const;
  void provide_network_files(const LaunchOptions& options, bwrap::Launch& launch) const;
  [[nodiscard]] ThrowawayLayer layer_for(const LaunchOptions& options) const;
  void enclose_by_bwrap(const LaunchOptions& options, bwrap::Launch launch);
  void start_proxy(const ProxyOptions& options);

  layers::Backend backend_{};
  KeptCapabilities kept_ = KeptCapabilities::kNothing;
  Enclosure enclosure_{};
  /// Null if the sandbox is meant to confine nothing.
  const FileView* view_ = nullptr;
  OwnProgram program_;
  Kernel kernel_;
  /// Whether the sandbox has a private network, whose only way out is the proxy.
  bool is_proxied_ = false;
  /// Set if the proxy also listens on a port that `http_proxy` and similar variables name. If the rules name
  /// only ports and no hosts, it has no such port, and connects directly as the command would.
  std::optional<proxy::Upstreams> upstreams_;
  bool watches_files_ = false;
  /// Holds the files that the sandbox shows in place of the host's.
  std::optional<ScratchDirectory> own_files_;
  // These are destroyed from the last to the first, so the live view outlasts the processes that use it.
  std::optional<live::Server> live_;
  std::optional<InitProcess> init_;
  std::optional<PrivateNetwork> network_;
};

}  // namespace dshc::runtime
