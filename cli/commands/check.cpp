#include "compiler/checks/check.hpp"
#include "cli/choices.hpp"
#include "cli/discovery.hpp"
#include "cli/render/check_report.hpp"
#include "grammar/support/text.hpp"
#include "targets/lowering.hpp"

namespace dshc::cli {
namespace {

class Checker {
 public:
  explicit Checker(const Options& options)
      : options_(options), given_(given_values(options)), os_(chosen_os(options)) {
    for (const std::string& name : options.targets) targets_.emplace_back(target_named(name).name);
    if (options.here && os_.value_or(host_os()) != host_os()) {
      throw Failure(sformat("`--here` checks this machine, which does not run {}", *options.os),
                    "leave out one of the two");
    }
  }

  [[nodiscard]] Diagnostics findings_of(const Policy& policy) const {
    if (os_) require_holds_on(policy, *os_);
    if (options_.here) require_holds_on(policy, host_os());
    const MachineValues values =
        options_.here ? values_here(policy, given_, files_) : MachineValues{given_, given_};
    check_values(policy, values.all);
    CheckOptions check{values.given, os_ ? only(*os_) : kAllSystems, {}, targets_};
    if (options_.mode) check.mode = chosen_mode(policy, options_);
    Diagnostics findings;
    check_policy(policy, check, findings);
    if (options_.here)
      check_with_values(policy, {values.all, only(host_os()), check.mode, targets_}, findings);
    for (std::size_t mode = 0; mode < policy.modes.size(); ++mode) {
      if (check.mode.value_or(mode) == mode && !policy.modes[mode].unconfined)
        check_mode(policy, mode, values, findings);
    }
    return findings;
  }

  [[nodiscard]] const Values& given() const { return given_; }

 private:
  void check_mode(const Policy& policy, std::size_t mode, const MachineValues& values,
                  Diagnostics& findings) const {
    std::optional<FileView> view;
    if (options_.here && host_os() == Os::kLinux) {
      const EffectivePolicy effective(std::make_shared<const BoundPolicy>(policy, Os::kLinux, values.all),
                                      mode);
      require_values(effective);
      view = checked_view(effective, files_, targets_, true, findings);
    }
    for (const std::string& name : targets_) {
      const Target target = target_named(name, os_);
      const EffectivePolicy effective(std::make_shared<const BoundPolicy>(policy, target.os, values.given),
                                      mode);
      const FileView* files = target.needs_files && view ? &*view : nullptr;
      Diagnostics gaps;
      lower(target,
            {files != nullptr ? files->effective : effective, files, target.formats.front(),
             options_.abi.value_or(kLatestLandlockAbi)},
            gaps);
      for (Diagnostic& gap : gaps) {
        if (code_named(gap.code).family == Code::Family::kGap)
          gap.message = sformat("on {}, {}", name, gap.message);
        findings.push_back(std::move(gap));
      }
    }
  }

  const Options& options_;
  Values given_;
  std::optional<Os> os_;
  std::vector<std::string> targets_;
  FileSystem files_;
};

void add_users(std::vector<Loaded>& policies) {
  std::set<std::string> named;
  for (const Loaded& loaded : policies) named.insert(loaded.policy->identity);
  for (Loaded& user : users_of(named, ".")) {
    if (named.insert(user.policy->identity).second) policies.push_back(std::move(user));
  }
}

}  // namespace

int check_command(const Options& options) {
  const Checker checker(options);
  CheckReport report(options);
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const Failure& failure) {
      report.fail(failure);
    }
  };
  std::vector<std::string> paths;
  for (const std::string& operand : options.operands) {
    attempt([&] { std::ranges::move(policies_at(operand), std::back_inserter(paths)); });
  }
  std::vector<Loaded> policies;
  for (const std::string& path : paths) attempt([&] { policies.push_back(load_any(path, options)); });
  const bool all_read = policies.size() == paths.size();
  if (options.with_users) attempt([&] { add_users(policies); });
  std::vector<const Policy*> resolved;
  for (const Loaded& loaded : policies) {
    if (loaded.errors.empty()) resolved.push_back(loaded.policy.get());
  }
  if (!resolved.empty() && all_read && resolved.size() == policies.size())
    require_declared(checker.given(), resolved);
  // In a cycle every file is used by another, and none may be left to the others.
  std::set<std::string> modules;
  for (const Loaded& loaded : policies) {
    const auto in_cycle = [](const Diagnostic& error) { return error.code == "cycle"; };
    if (std::ranges::none_of(loaded.errors, in_cycle)) modules.merge(used_files(*loaded.policy, false));
  }
  for (const Loaded& loaded : policies) {
    attempt([&] {
      const Policy& policy = *loaded.policy;
      if (modules.contains(policy.identity) && is_incomplete(loaded)) return;
      report.add(policy, loaded.errors.empty() ? checker.findings_of(policy) : loaded.errors);
    });
  }
  return report.finish();
}

}  // namespace dshc::cli
