// What has to be settled before a user's command is launched, whether by `run` or by `learn`: the mode, the
// parameters' values, the keys, and the settings of the programs that dshc knows.
#pragma once

#include "driver/launch/launch.hpp"
#include "driver/programs/user.hpp"

namespace dshc::driver {

inline constexpr const char* kPolicyRefused = "the policy is refused, so the command was not run";
inline constexpr const char* kPolicyHasErrors = "the policy has errors, so the command was not run";

class Preparation {
 public:
  /// Gives each parameter its value on this machine. Throws Failure if the choices do not fit the policy.
  Preparation(const Context& context, const Policy& policy, const Choices& choices);

  /// The chosen mode, or else the default one.
  [[nodiscard]] std::size_t mode() const { return mode_; }
  [[nodiscard]] EffectivePolicy in_mode(std::size_t mode) const { return {bound_, mode}; }
  /// See Choices::fatal.
  [[nodiscard]] Severity fatal() const { return fatal_; }
  [[nodiscard]] const LaunchChecks& checks() const { return checks_; }
  /// dshc's own directory and variables, but with the command's TMPDIR.
  [[nodiscard]] const ProcessContext& caller() const { return caller_; }
  /// The TMPDIR that has been made for the command, or "" if the user has named one.
  [[nodiscard]] std::string private_tmpdir() const { return temporary_ ? temporary_->path() : ""; }
  [[nodiscard]] const std::vector<runtime::HeldKey>& keys() const { return keys_; }
  [[nodiscard]] User user_of(const FileView& view) const;

  /// Runs the checks ahead of Launch::prepare; see LaunchChecks::run. Throws Failure, and leaves the causes
  /// in `findings`, if they refuse the policy. Otherwise it empties `findings`.
  void require_passing_checks(const SandboxChoice& sandbox, const FileView* view,
                              Diagnostics& findings) const;
  /// Reads the keys of the mode's credentials. Throws Failure if one is missing, or is in `command`.
  void take_keys(std::size_t mode, const std::vector<std::string>& command);
  /// After take_keys().
  [[nodiscard]] LaunchSettings settings_for(const EffectivePolicy& effective,
                                            const SandboxChoice& sandbox) const;
  /// Before Launch::prepare. Makes the directories and blank files that `effective` calls for on the host.
  void adapt_to_programs(const EffectivePolicy& effective, Launch& launch) const;

 private:
  const Context& context_;
  bool is_quiet_;
  Severity fatal_;
  std::size_t mode_ = 0;
  ProcessContext caller_;
  LaunchChecks checks_;
  std::unique_ptr<runtime::TemporaryDirectory> temporary_;
  std::shared_ptr<const BoundPolicy> bound_;
  std::vector<runtime::HeldKey> keys_;
};

}  // namespace dshc::driver
