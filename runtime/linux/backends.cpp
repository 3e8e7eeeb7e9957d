#include "runtime/linux/backends.hpp"

#include <sys/stat.h>

#include "grammar/support/text.hpp"
#include "runtime/linux/availability.hpp"
#include "runtime/linux/broker/calls.hpp"
#include "runtime/linux/init_process.hpp"
#include "runtime/linux/live/server.hpp"
#include "runtime/linux/private_network.hpp"
#include "runtime/linux/seccomp.hpp"
#include "targets/common/proxied.hpp"

namespace dshc::runtime {
namespace {

bool shows_proc(const EffectivePolicy& effective) { return effective.allowed(Axis::kRead).contains("/proc"); }

/// Whether dshc runs as root in a workspace of another user's, as it often does in a container.
bool needs_file_access(const FileView& view) {
  const auto& workspace = view.effective.bound().directory("WORKSPACE");
  struct stat status {};
  return geteuid() == 0 && workspace && stat(workspace->c_str(), &status) == 0 && status.st_uid != 0 &&
         has_file_access();
}

/// If a file vanishes before bwrap mounts something on it, bwrap makes an empty one with the mode 0444. This
/// removes those, and says whether there were any.
bool remove_placeholders(const FileView& view) {
  constexpr unsigned kPlaceholderMode = 0444;
  bool found = false;
  view.root.for_each([&](const FileNode& parent) {
    if (!parent.rights.has(Axis::kWrite)) return;
    for (const FileNode& node : parent.children) {
      struct stat now {};
      if (node.kind != FileKind::kFile || node.rights.has(Axis::kWrite) ||
          view.files->status(node.path).mode == kPlaceholderMode || lstat(node.path.c_str(), &now) != 0)
        continue;
      if (now.st_mode == (S_IFREG | kPlaceholderMode) && now.st_size == 0)
        found |= unlink(node.path.c_str()) == 0;
    }
  });
  return found;
}

/// A running sandbox init, with the processes that serve it from outside.
class LinuxSandbox final : public Sandbox {
 public:
  /// Starts an init that will confine nothing.
  explicit LinuxSandbox(const Streams& streams) : init_(std::in_place, std::nullopt, program_, streams) {}

  /// Starts an init for `backend`, and plans the layers that it will apply to the command. If the back end
  /// has mounts, the bwrap at `bwrap_path` makes them, or dshc itself if that is empty.
  LinuxSandbox(const layers::Backend& backend, const std::string& bwrap_path, const FileView& view,
               const LaunchOptions& options, unsigned abi, Gaps& gaps)
      : view_(&view), proxy_(options.proxy) {
    const Kept kept = needs_file_access(view) ? Kept::kFileAccess : Kept::kNothing;
    // Only a private network can force all traffic through the proxy.
    if (backend.mounts && needs_proxy(view.effective)) upstreams_.emplace(options.caller.environment);
    if (!view.served.empty()) live_.emplace(view, kept);
    init_.emplace(backend.mounts ? std::optional(plan_enclosure(bwrap_path, options, kept)) : std::nullopt,
                  program_, options.streams);

    layers::Inner inner = layers::plan_inner(backend, view, abi, upstreams_.has_value(), gaps);
    confinement_ = {inner.ruleset, compile_filter(inner), kept, inner.broker,
                    inner.broker ? broker::compile_filter(*inner.broker) : ""};
    if (upstreams_) add_private_network_gaps(view.effective, upstreams_->any(), gaps);
  }

  /// See InitProcess::await_ready.
  [[nodiscard]] Availability await_ready() { return init_->await_ready(); }

  NetworkPorts open_network() override {
    if (!upstreams_) return {};
    network_.emplace(view_->effective,
                     proxy::Settings{*upstreams_, proxy_.resolver, proxy_.record,
                                     [this](int family) { return init_->inner_socket(family).release(); }});
    return network_->await_ports();
  }

  int run(const Command& command) override {
    const int status = init_->run({command.arguments, assignments(command.environment), command.directory,
                                   command.search_path, command.is_probe, view_ == nullptr, confinement_},
                                  command.timeout);
    // Wait for the proxy to pass on what the command sent last, so that its events precede the run's end.
    network_.reset();
    return status;
  }

  [[nodiscard]] std::string output() const override { return init_->output(); }
  [[nodiscard]] std::vector<Denial> denials() const override {
    return live_ ? live_->denials() : init_->denials();
  }

 private:
  [[nodiscard]] Enclosure plan_enclosure(const std::string& bwrap_path, const LaunchOptions& options,
                                         Kept kept) const {
    // bwrap has to start dshc's own program as the init, whether or not the policy lets that file be read.
    // With /proc in the sandbox, an inherited descriptor names the program. Without, the program is bound
    // where /proc would be.
    const bool binds_program = !bwrap_path.empty() && !shows_proc(view_->effective);
    Enclosure plan{layers::plan_outer(
        *view_, {options.caller.directory, binds_program ? program_.path() : ""}, upstreams_.has_value())};
    if (live_) plan.namespaces = live_->namespaces();
    if (kept == Kept::kFileAccess) {
      // In a user namespace, capabilities count only for the files of the one user that it maps.
      std::erase(plan.options, bwrap::Option{"--unshare-user"});
      plan.options.insert(plan.options.end(),
                          {{"--cap-add", "CAP_DAC_OVERRIDE"}, {"--cap-add", "CAP_FOWNER"}});
    }
    if (bwrap_path.empty()) return plan;
    plan.bwrap = bwrap_path;
    plan.init = binds_program ? bwrap::kHelperPath : sformat("/proc/self/fd/{}", program_.descriptor());
    bwrap::require_few_arguments(view_->effective.policy(), plan.options);
    if (const auto reason = bwrap::slow_start(plan.options); reason && options.explain_delay)
      options.explain_delay(*reason);
    return plan;
  }

  /// Null if the sandbox is meant to confine nothing.
  const FileView* view_ = nullptr;
  ProxyOptions proxy_;
  OwnProgram program_;
  std::optional<Confinement> confinement_;
  /// Set if the sandbox has a private network, whose only way out is the proxy.
  std::optional<proxy::Upstreams> upstreams_;
  // These are destroyed from the last to the first, so the live view outlasts the processes that use it.
  std::optional<live::Server> live_;
  std::optional<InitProcess> init_;
  std::optional<PrivateNetwork> network_;
};

/// What the back ends of one launch have found out about the machine.
struct Findings {
  Availability broker = broker_availability();
  /// Why bwrap does not work, once it has been tried.
  std::optional<std::string> bwrap_problem{};
};

class LinuxBackend final : public Backend {
 public:
  LinuxBackend(const layers::Backend& layers, bool through_bwrap, std::shared_ptr<Findings> findings)
      : layers_(layers), through_bwrap_(through_bwrap), findings_(std::move(findings)) {}

  [[nodiscard]] TargetId id() const override { return layers_.id; }
  [[nodiscard]] bool has_namespaces() const override { return layers_.mounts; }

  [[nodiscard]] Availability broker(const EffectivePolicy& effective) const override {
    if (layers_.least_abi == 0) return {};
    if (through_bwrap_ && !shows_proc(effective))
      return {false, "under bwrap it needs the policy to allow /proc"};
    return findings_->broker;
  }

  std::optional<std::string> known_problem(const LaunchOptions& options) override {
    if (options.live && !layers_.mounts) return "`--live` needs namespaces";
    if (usable_abi(options) < layers_.least_abi) {
      return usable_abi(options) == 0
                 ? "this kernel has no Landlock (it needs Linux 5.13, with `landlock` in its `lsm=` list)"
                 : sformat("it needs Landlock ABI {}", layers_.least_abi);
    }
    if (!through_bwrap_) return std::nullopt;
    if (!options.find_program("bwrap")) return "no bwrap on PATH is out of the policy's reach";
    return findings_->bwrap_problem;
  }

  Prepared prepare(const FileView& view, const LaunchOptions& options, Gaps& gaps) override {
    const std::string bwrap = through_bwrap_ ? options.find_program("bwrap").value() : "";
    auto sandbox = std::make_unique<LinuxSandbox>(layers_, bwrap, view, options, usable_abi(options), gaps);
    const Availability started = sandbox->await_ready();
    if (through_bwrap_ && remove_placeholders(view))
      return {nullptr, "a protected file was removed while bwrap was starting", true};
    if (started.works) return {std::move(sandbox)};
    sandbox.reset();
    const std::string remedy = enclosure_remedy(started.details);
    // An error that names a path is no proof that the machine lacks something, whatever words are in the
    // path.
    const bool is_lack = !remedy.empty() && started.details.find(" /") == std::string::npos &&
                         started.details.find("`/") == std::string::npos;
    if (layers_.mounts && !is_lack && try_enclosure(bwrap).works) return {nullptr, started.details, true};
    if (through_bwrap_) findings_->bwrap_problem = started.details + remedy;
    return {nullptr, started.details + remedy};
  }

 private:
  static unsigned usable_abi(const LaunchOptions& options) { return std::min(options.abi, landlock_abi()); }

  layers::Backend layers_;
  bool through_bwrap_;
  std::shared_ptr<Findings> findings_;
};

}  // namespace

Backends linux_backends() {
  const auto findings = std::make_shared<Findings>();
  Backends backends;
  for (const layers::Backend& each : layers::kBackends) {
    if (each.id != TargetId::kBwrap)
      backends.push_back(std::make_unique<LinuxBackend>(each, false, findings));
    if (each.mounts) backends.push_back(std::make_unique<LinuxBackend>(each, true, findings));
  }
  return backends;
}

std::unique_ptr<Sandbox> start_unconfined(const Streams& streams) {
  auto sandbox = std::make_unique<LinuxSandbox>(streams);
  const Availability started = sandbox->await_ready();
  if (!started.works) throw Failure(started.details);
  return sandbox;
}

}  // namespace dshc::runtime
