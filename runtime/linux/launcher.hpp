// From a policy to a running command: choosing a back end, and trying it.
#pragma once

#include "compiler/files/machine.hpp"
#include "compiler/semantics/environment.hpp"
#include "runtime/linux/live/server.hpp"
#include "runtime/linux/private_network.hpp"
#include "runtime/linux/sandbox.hpp"
#include "targets/lowering.hpp"

namespace dshc::runtime {

struct LaunchOptions {
  /// One of layers::kBackends; else the strongest that works and has no wider gap.
  std::optional<std::string> target;
  /// Use no more of Landlock than this.
  unsigned abi = kLatestLandlockAbi;
  ProcessContext process{};
  Streams streams{};
  /// Real paths that are protected as the policy's own files are.
  std::vector<std::string> protected_paths{};
  /// See proxy::Settings.
  std::function<bool(const proxy::Connection&)> record{};
  /// Serve the trees that hold denies through a filtering view.
  bool live = false;
  /// Is told why the launch will take a while.
  std::function<void(const std::string&)> explain_delay{};
};

class Launcher {
 public:
  /// Adds the policy's findings for a back end. It runs while bwrap starts; no view means an unconfined mode.
  using Check = std::function<void(const std::string& target, const FileView* view, Diagnostics& findings)>;

  /// Throws Failure for a parameter without a value.
  Launcher(const EffectivePolicy& effective, LaunchOptions options);

  /// Makes the directories that the policy says to `create`.
  void create_directories();
  /// Gets a sandbox ready. If `findings`, which gain the gaps, then hold an error, there is none. Throws
  /// Failure if no back end works here.
  void prepare(const Check& check, Diagnostics& findings);
  [[nodiscard]] const std::string& target() const { return target_; }

  /// Why bwrap is not used, if it was tried and does not work.
  [[nodiscard]] const std::optional<std::string>& passed_over() const { return passed_over_; }
  /// After prepare(); null in an unconfined mode.
  [[nodiscard]] const FileView* view() const { return view_ ? &*view_ : nullptr; }
  /// The `listen` ports that could not be opened on the host.
  [[nodiscard]] std::vector<unsigned> taken_ports() const {
    return network_ ? network_->taken() : std::vector<unsigned>{};
  }

  /// After prepare(). See Job and Sandbox::run.
  int run(std::vector<std::string> arguments, bool is_probe = false, unsigned timeout = 0,
          const std::function<void()>& on_end = {});
  /// Write-denied paths that did not exist at launch and do now, unless the policy accepts that.
  [[nodiscard]] std::vector<std::string> appeared() const;
  /// What the live view has refused.
  [[nodiscard]] std::vector<live::Denial> denials() const {
    return live_ ? live_->denials() : std::vector<live::Denial>{};
  }

  /// Ends the processes that serve the sandbox, as the destructor would.
  void close() {
    network_.reset();
    sandbox_.reset();
    live_.reset();
  }

 private:
  /// Returns why the back end does not work here, if it does not.
  std::optional<std::string> attempt(const layers::Backend& backend, const Check& check,
                                     Diagnostics& findings);
  void start_proxy();
  void point_at_proxy(unsigned port);
  /// Unless one that suits `effective` is waiting already.
  void start_bwrap(const EffectivePolicy& effective);
  void start_sandbox(const layers::Backend& backend);

  EffectivePolicy effective_;
  LaunchOptions options_;
  FileSystem files_;
  OwnProgram program_;
  std::optional<FileView> view_;
  Environment environment_;
  std::string target_;
  std::optional<Confinement> confinement_;
  std::optional<std::string> bwrap_;
  bool has_proc_ = false;
  std::optional<std::string> bwrap_problem_;
  std::optional<std::string> passed_over_;
  /// Set if the rules need the proxy, which takes a back end with mounts.
  std::optional<proxy::Upstreams> upstreams_;
  std::optional<live::Server> live_;
  std::unique_ptr<Sandbox> sandbox_;
  std::optional<PrivateNetwork> network_;
};

}  // namespace dshc::runtime
