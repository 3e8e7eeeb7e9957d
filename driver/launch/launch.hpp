// From one mode of a policy to a sandbox that holds it: the part that `run` and `verify` share.
#pragma once

#include "driver/policies/choices.hpp"
#include "runtime/launch/runtime.hpp"

namespace dshc::driver {

/// The user's options for which sandbox is set up.
struct SandboxChoice {
  /// By default, the strongest back end that works here and has no wider gap that the policy does not accept.
  std::optional<TargetId> target{};
  /// See runtime::LaunchOptions.
  unsigned abi = kLatestLandlockAbi;
  bool live = false;

  /// `target`, or else the strongest back end of `os`, which may turn out not to work here.
  [[nodiscard]] TargetId preferred_target(Os os) const;
};

/// The system whose rules a command is started under. For a build that starts none, that is Linux.
Os launch_system(const Context& context);
/// The back ends on which commands can be run on `os`, the strongest first.
TargetIds backends_of(Os os);
/// The one of those that is called `name`, ignoring case. Throws Failure if there is none.
TargetId backend_named(const std::string& name, Os os);

/// Throws Failure if the user has chosen another system than `os`.
void require_launch_system(const Choices& choices, Os os);

/// The checks that a policy must pass before a command is run under it.
struct LaunchChecks {
  MachineValues values;
  /// Whether to look for warnings too.
  bool warnings = false;

  /// Checks the policy as it is written, again with the machine's values, and again on `view` if there is
  /// one. `target` decides which of the policy's acceptances hold.
  void run(const Policy& policy, TargetId target, const FileView* view, Diagnostics& findings) const;
};

struct LaunchSettings {
  SandboxChoice sandbox;
  /// For these three, see runtime::LaunchOptions.
  ProcessContext caller;
  runtime::Streams streams{};
  std::function<void(const std::string&)> explain_delay{};
  /// Real paths that the command must not write, as it must not write the policy's own files.
  std::vector<std::string> protected_paths{};
  runtime::ProxyOptions proxy{};
  /// Whether TMPDIR comes from Runtime::temporary_directory, and not from the user.
  bool has_private_tmpdir = false;
  /// For the rest, see runtime::LaunchOptions.
  bool watches_files = false;
  const FileView* baseline = nullptr;
  std::optional<runtime::ThrowawayLayer> layer{};
  std::vector<std::string> stand_ins{};
};

/// One launch. Construct it, call prepare(), and only if that returns true call run().
class Launch {
 public:
  /// Throws Failure if the launch would be unsafe on any back end: a parameter has no value, a standard
  /// stream is a directory, or the policy's own files cannot be protected. Changes nothing on the machine.
  Launch(const Context& context, const EffectivePolicy& effective, LaunchSettings settings);

  /// Tries the back ends, the strongest first, and keeps the first sandbox that can hold the policy. It never
  /// falls back to no sandbox, nor to a weaker back end because of what the files are. Unless `checks` is
  /// null, they are run for each back end that starts.
  ///
  /// Returns false if the policy is refused, and `findings` then has an error. On success it has the warnings
  /// and the gaps. Throws Failure if a back end that might have held the policy does not work here.
  [[nodiscard]] bool prepare(const LaunchChecks* checks, Diagnostics& findings);

  /// Before prepare(): see runtime::LaunchOptions::substitutes.
  void substitute(std::map<std::string, std::string> files) { wanted_substitutes_ = std::move(files); }

  /// The back end that was chosen, and the view that it enforces. In an unconfined mode there is neither.
  [[nodiscard]] std::optional<TargetId> target() const { return target_; }
  [[nodiscard]] const FileView* view() const { return view_; }
  /// If the sandbox has more gaps because this machine lacks something, a sentence for each lack that says
  /// so.
  [[nodiscard]] const std::vector<std::string>& shortfalls() const { return shortfalls_; }
  [[nodiscard]] const runtime::OpenedNetwork& network() const { return network_; }
  /// The substitutes that the sandbox shows: none without namespaces, and none for a file that may not be
  /// read.
  [[nodiscard]] const std::map<std::string, std::string>& substitutes() const { return substitutes_; }
  /// The command's variables.
  [[nodiscard]] Environment& environment() { return environment_; }

  /// Starts the command with the variables that the policy lets through; see runtime::Sandbox::run.
  runtime::Ending run(std::vector<std::string> arguments, unsigned timeout = 0, bool is_probe = false);

  /// The sandbox, which after run() can be asked for the command's output, denials and attempts.
  [[nodiscard]] const runtime::Sandbox& sandbox() const { return *sandbox_; }
  /// The paths that the policy denies writing, and that were missing at launch and exist now, outside the
  /// broker's trees. Those for which the policy accepts `creatable-path` are left out.
  [[nodiscard]] std::vector<std::string> appeared() const;

 private:
  /// What came of trying one back end. With no sandbox and no problem, the findings have an error.
  struct Attempt {
    runtime::Prepared prepared{};
    Diagnostics findings{};
  };

  [[nodiscard]] runtime::LaunchOptions backend_options() const;
  /// Whether the user has not chosen another back end, and this one can take the settings' layer and consent.
  [[nodiscard]] bool is_eligible(const runtime::Backend& backend) const;
  [[nodiscard]] const FileView& view_for(const runtime::Backend& backend);
  [[nodiscard]] Attempt attempt(runtime::Backend& backend, const LaunchChecks* checks);
  /// Repeats an attempt that fails only because the files have changed since they were looked at.
  [[nodiscard]] Attempt attempt_until_settled(runtime::Backend& backend, const LaunchChecks* checks);
  void note_shortfalls(const runtime::Backend& chosen, const std::optional<std::string>& namespace_problem);
  [[nodiscard]] bool choose_backend(const LaunchChecks* checks, Diagnostics& findings);
  /// Adds to the policy's variables those that the chosen sandbox needs.
  void add_variables();

  const Context& context_;
  EffectivePolicy effective_;
  LaunchSettings settings_;
  Environment environment_;
  std::map<std::string, std::string> wanted_substitutes_;
  /// The substitutes of the latest attempt.
  std::map<std::string, std::string> substitutes_;
  FileSystem files_;
  /// The views that back ends have needed: by their filter, and by whether they protect the default policy.
  std::map<std::pair<NameFilter::Kind, bool>, FileView> views_;
  /// The view of the latest attempt.
  const FileView* view_ = nullptr;
  std::optional<TargetId> target_;
  std::vector<std::string> shortfalls_;
  runtime::OpenedNetwork network_;
  /// Set only once prepare() has succeeded.
  std::unique_ptr<runtime::Sandbox> sandbox_;
};

}  // namespace dshc::driver
