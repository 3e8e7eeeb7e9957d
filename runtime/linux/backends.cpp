#include "runtime/linux/backends.hpp"

#include <sys/stat.h>

#include "grammar/support/text.hpp"
#include "runtime/linux/availability.hpp"
#include "runtime/linux/linux_sandbox.hpp"

namespace dshc::runtime {
namespace {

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

/// What the back ends of one launch have found out about the machine.
struct MachineFacts {
  Availability broker = listening_availability(Listening::kToAct);
  bool can_watch = broker.works || listening_availability(Listening::kToWatch).works;
  /// Why bwrap does not work, once it has been tried.
  std::optional<std::string> bwrap_problem{};
};

class LinuxBackend final : public Backend {
 public:
  LinuxBackend(const layers::Backend& layers, bool through_bwrap, std::shared_ptr<MachineFacts> machine)
      : layers_(layers), through_bwrap_(through_bwrap), machine_(std::move(machine)) {}

  [[nodiscard]] TargetId id() const override { return layers_.id; }
  [[nodiscard]] bool has_namespaces() const override { return layers_.mounts; }

  [[nodiscard]] Availability broker(const EffectivePolicy& effective) const override {
    if (layers_.least_abi == 0) return {};
    if (through_bwrap_ && !shows_proc(effective))
      return {false, "under bwrap it needs the policy to allow /proc"};
    return machine_->broker;
  }

  [[nodiscard]] bool has_throwaway_layer() const override {
    return layers_.id == TargetId::kLinux && !through_bwrap_;
  }

  std::optional<std::string> known_problem(const LaunchOptions& options) override {
    if (options.live && !layers_.mounts) return "`--live` needs namespaces";
    if (!options.proxy.keys.empty() && !layers_.mounts)
      return "a `credential` needs the proxy's private network, which takes namespaces";
    if (usable_abi(options) < layers_.least_abi) {
      return usable_abi(options) == 0
                 ? "this kernel has no Landlock (it needs Linux 5.13, with `landlock` in its `lsm=` list)"
                 : sformat("it needs Landlock ABI {}", layers_.least_abi);
    }
    if (!through_bwrap_) return std::nullopt;
    if (!options.find_program("bwrap")) return "no bwrap on PATH is out of the policy's reach";
    return machine_->bwrap_problem;
  }

  [[nodiscard]] bool is_inert(const LaunchOptions& options) const override {
    return !through_bwrap_ && !options.live;
  }

  void begin(const EffectivePolicy& effective, const LaunchOptions& options) override {
    bwrap_ = through_bwrap_ ? options.find_program("bwrap").value() : "";
    const bool can_watch = machine_->can_watch && (!through_bwrap_ || shows_proc(effective));
    begun_ = std::make_unique<LinuxSandbox>(layers_, bwrap_, effective, options,
                                            Kernel{usable_abi(options), can_watch});
  }

  Prepared prepare(const FileView& view, const LaunchOptions& options, Gaps& gaps) override {
    std::unique_ptr<LinuxSandbox> sandbox = std::move(begun_);
    sandbox->enforce(view, options, gaps);
    if (options.meanwhile && sandbox->has_started()) options.meanwhile();
    const Availability started = sandbox->await_ready();
    if (through_bwrap_ && remove_placeholders(view))
      return {nullptr, "a protected file was removed while bwrap was starting", true};
    if (started.works) return {std::move(sandbox)};
    sandbox.reset();
    const std::string remedy = enclosure_remedy(started.details);
    // enclosure_remedy() goes by words in the message, which a path may contain too. So an error that names a
    // path does not show that the machine is at fault.
    const bool is_fault_of_machine = !remedy.empty() && started.details.find(" /") == std::string::npos &&
                                     started.details.find("`/") == std::string::npos;
    if (layers_.mounts && !is_fault_of_machine && try_enclosure(bwrap_).works)
      return {nullptr, started.details, true};
    if (through_bwrap_) machine_->bwrap_problem = started.details + remedy;
    return {nullptr, started.details + remedy};
  }

 private:
  static unsigned usable_abi(const LaunchOptions& options) { return std::min(options.abi, landlock_abi()); }

  layers::Backend layers_;
  bool through_bwrap_;
  std::shared_ptr<MachineFacts> machine_;
  /// The path of bwrap, or "" if the back end does not use it.
  std::string bwrap_;
  std::unique_ptr<LinuxSandbox> begun_;
};

}  // namespace

Backends linux_backends() {
  const auto machine = std::make_shared<MachineFacts>();
  Backends backends;
  for (const layers::Backend& each : layers::kBackends) {
    if (each.id != TargetId::kBwrap) backends.push_back(std::make_unique<LinuxBackend>(each, false, machine));
    if (each.mounts) backends.push_back(std::make_unique<LinuxBackend>(each, true, machine));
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
