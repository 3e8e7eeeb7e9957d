#include "driver/launch/preparation.hpp"

#include "compiler/files/machine.hpp"
#include "driver/launch/agent_settings.hpp"
#include "driver/launch/keys.hpp"
#include "driver/launch/protection.hpp"
#include "driver/launch/roots.hpp"
#include "driver/launch/toolchain_settings.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {

Preparation::Preparation(const Context& context, const Policy& policy, const Choices& choices)
    : context_(context), is_quiet_(choices.quiet), fatal_(choices.fatal()), caller_(context.host.process()) {
  const Os os = launch_system(context);
  require_declared(choices.values, {&policy});
  require_holds_on(policy, os);
  mode_ = chosen_mode(policy, choices);
  // `--mode` needs no approval, so it must not be a way out of the sandbox.
  if (policy.modes[mode_].unconfined && mode_ != policy.default_mode) {
    throw Failure(sformat("mode `{}` is unconfined, and `--mode` cannot choose it", *choices.mode),
                  "choose a confined mode, or ask for this one with `--escalate`");
  }
  require_launch_system(choices, os);

  if (caller_.directory.empty() && !choices.values.contains("WORKSPACE")) throw current_directory_is_gone();
  checks_ = {values_here(policy, choices.values, context.files(), caller_), choices.strict};
  // Unless the user has named one, TMPDIR is a new private directory: the user's own is shared with programs
  // outside the sandbox.
  std::string& directory = checks_.values.all.at("TMPDIR");
  if (!choices.values.contains("TMPDIR")) {
    temporary_ = context.runtime->temporary_directory(directory);
    directory = temporary_->path();
  }
  caller_.environment["TMPDIR"] = directory;
  bound_ = std::make_shared<const BoundPolicy>(policy, os, checks_.values.all);
}

User Preparation::user_of(const FileView& view) const {
  return {*view.files, view.effective, caller_.environment};
}

void Preparation::require_passing_checks(const SandboxChoice& sandbox, const FileView* view,
                                         Diagnostics& findings) const {
  checks_.run(bound_->policy(), sandbox.preferred_target(bound_->os()), view, findings);
  if (reaches(findings, fatal_)) throw Failure(kPolicyRefused);
  findings.clear();
}

void Preparation::take_keys(std::size_t mode, const std::vector<std::string>& command) {
  keys_ = read_keys(context_, in_mode(mode), caller_.environment);
  require_no_key_in(command, keys_);
}

LaunchSettings Preparation::settings_for(const EffectivePolicy& effective,
                                         const SandboxChoice& sandbox) const {
  LaunchSettings settings{sandbox, caller_};
  if (!is_quiet_)
    settings.explain_delay = [this](const std::string& reason) { context_.observer.notice(reason); };
  settings.has_private_tmpdir = temporary_ != nullptr;
  settings.proxy.keys = keys_;
  if (runtime::needs_tls(keys_)) {
    FoundRoots found = find_roots(context_.host, effective, caller_.environment);
    settings.proxy.roots = std::move(found.roots);
    settings.protected_paths = std::move(found.paths);
  }
  return settings;
}

void Preparation::adapt_to_programs(const EffectivePolicy& effective, Launch& launch) const {
  create_directories(context_, effective);
  if (effective.mode().unconfined) return;
  const FileSystem files = context_.files();
  const User user{files, effective, caller_.environment};
  Substitutes substitutes =
      prepare_agent_settings(context_, {user, keys_, context_.runtime->is_at_terminal()});
  substitutes.merge(prepare_toolchain_settings(context_, user, launch.environment()));
  launch.substitute(std::move(substitutes));
  for (const Agent& agent : agents_of(effective.policy())) {
    if (agent.adjust != nullptr) agent.adjust(launch.environment());
  }
}

}  // namespace dshc::driver
