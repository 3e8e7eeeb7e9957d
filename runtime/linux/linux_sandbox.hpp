// A running sandbox init, with the processes that serve it from outside.
#pragma once

#include "runtime/linux/init_process.hpp"
#include "runtime/linux/live/server.hpp"
#include "runtime/linux/private_network.hpp"

namespace dshc::runtime {

/// Whether a sandbox with mounts has a /proc.
bool shows_proc(const EffectivePolicy& effective);

class LinuxSandbox final : public Sandbox {
 public:
  /// Starts an init that will confine nothing.
  explicit LinuxSandbox(const Streams& streams);

  /// Starts as much of a sandbox for `backend` as needs no view. If the back end has mounts, the bwrap at
  /// `bwrap_path` makes them, or dshc itself if that is empty.
  LinuxSandbox(const layers::Backend& backend, std::string bwrap_path, const EffectivePolicy& effective,
               const LaunchOptions& options);
  /// Plans the rest, and has it set up. Does not wait for that.
  void enforce(const FileView& view, const LaunchOptions& options, unsigned abi, Gaps& gaps);

  /// See InitProcess.
  [[nodiscard]] bool has_started() const { return init_->has_started(); }
  [[nodiscard]] Availability await_ready() { return init_->await_ready(); }

  NetworkPorts open_network() override;
  int run(const Command& command) override;
  [[nodiscard]] std::string output() const override { return init_->output(); }
  [[nodiscard]] std::vector<Denial> denials() const override {
    return live_ ? live_->denials() : init_->denials();
  }

 private:
  void enclose_in_process(const LaunchOptions& options);
  void enclose_by_bwrap(const LaunchOptions& options);

  layers::Backend backend_{};
  Kept kept_ = Kept::kNothing;
  Enclosure enclosure_{};
  /// Null if the sandbox is meant to confine nothing.
  const FileView* view_ = nullptr;
  ProxyOptions proxy_;
  OwnProgram program_;
  /// Set if the sandbox has a private network, whose only way out is the proxy.
  std::optional<proxy::Upstreams> upstreams_;
  // These are destroyed from the last to the first, so the live view outlasts the processes that use it.
  std::optional<live::Server> live_;
  std::optional<InitProcess> init_;
  std::optional<PrivateNetwork> network_;
};

}  // namespace dshc::runtime
