#include "driver/analysis/check.hpp"

#include "compiler/checks/check.hpp"
#include "compiler/files/machine.hpp"
#include "compiler/host/host_paths.hpp"
#include "compiler/reporting/folding.hpp"
#include "compiler/reporting/quotation.hpp"
#include "driver/analysis/acceptances.hpp"
#include "driver/policies/discovery.hpp"
#include "grammar/support/text.hpp"
#include "targets/lowering.hpp"

namespace dshc::driver {
namespace {

/// Whether `import` would give a policy for another tool's file, and none lies beside it or its folder of
/// settings.
bool could_start_a_policy(const Host& host, const Policy& policy) {
  const std::string& path = policy.source().name();
  if (policy.imported.value().is_compiled || !host.status(path, LastLink::kFollow).is_regular ||
      std::ranges::any_of(policy.imported.value().doubts, &Doubt::leaves_nothing))
    return false;
  const auto has_policy = [&](const std::string& directory) {
    return host.permits(directory, Permission::kRead) &&
           !host.list(directory,
                      [](std::string_view name, FileKind /*kind*/) { return has_policy_extension(name); })
                .empty();
  };
  const std::string directory = eventual_path(host, path_beside(host.os(), path, "."));
  const bool is_hidden = directory.find("/.", directory.rfind('/')) != std::string::npos;
  return !has_policy(directory) && !(is_hidden && has_policy(directory_of(host.os(), directory)));
}

/// Whether dshc has compiled the file, as far as can be told. A profile has no digest, so only an edit that
/// adds one of these forms shows.
bool is_as_compiled(const Policy& policy) {
  const Imported& imported = policy.imported.value();
  const auto has_form = [&](std::string_view form) {
    return policy.source().original()->text().find(form) != std::string::npos;
  };
  return imported.is_compiled &&
         std::ranges::none_of(std::array{"(allow default", "(import ", "(with no-sandbox"}, has_form);
}

/// Replaces the warnings about a compiled profile with one note, since they are for its policy to mend or to
/// accept. Those about a dshc.yaml stay.
void leave_warnings_to_policy(const CheckedPolicy& checked, Diagnostics& findings) {
  const auto is_left = [&](const Diagnostic& finding) {
    return finding.severity == Severity::kWarning &&
           std::ranges::none_of(checked.project_files,
                                [&](const auto& file) { return file.get() == finding.span.source; });
  };
  std::erase_if(findings, [](const Diagnostic& finding) { return finding.severity == Severity::kNote; });
  if (std::erase_if(findings, is_left) == 0) return;
  findings.push_back({Code::kPartlyRead, checked.policy->start(),
                      "this says that dshc has made it, so its warnings are left to its policy",
                      "check that policy; if this file was edited by hand, remove its first line",
                      Severity::kNote});
}

/// Adds to `finding` the gaps that it stands for, if there are several.
void add_parts_of_gap(const Policy& policy, const Lowered& lowered, Diagnostic& finding) {
  for (const Gap& gap : lowered.merged) {
    if (gap.code == finding.code && !gap.accepted) finding.related = parts_of(policy, gap);
  }
}

class Checker {
 public:
  Checker(const Context& context, const CheckRequest& request)
      : context_(context),
        request_(request),
        choices_(request.choices),
        files_(context.files()),
        loader_(context.host) {}

  CheckResult run() {
    std::vector<Loaded> policies = load_all();
    const std::set<std::string> used = files_used_by(policies);
    for (Loaded& loaded : policies) {
      attempt([&] {
        if (used.contains(loaded.policy->identity) && is_incomplete(loaded)) return;
        CheckedPolicy checked = check(std::move(loaded));
        const Policy& policy = *checked.policy;
        if (!result_.importable && policy.imported && checked.resolved &&
            could_start_a_policy(context_.host, policy))
          result_.importable = policy.source().name();
        result_.entries.emplace_back(std::move(checked));
      });
    }
    result_.status = any_failure_ ? Status::kCannotAnswer : any_fatal_ ? Status::kNo : Status::kYes;
    return std::move(result_);
  }

  CheckedPolicy check(Loaded loaded) {
    const Policy& policy = *loaded.policy;
    const bool resolved = loaded.errors.empty();
    Diagnostics findings = resolved ? findings_of(policy) : std::move(loaded.errors);
    CheckedPolicy checked{std::move(loaded.policy), {}, resolved};
    if (policy.imported && resolved) {
      const std::vector<const Project*> projects = loader_.projects_over(policy.source().name());
      for (const Project* project : projects) checked.project_files.push_back(project->source);
      checked.accepted =
          apply_acceptances(context_.host, projects, policy, !choices_.mode && !choices_.os, findings);
      if (is_as_compiled(policy)) leave_warnings_to_policy(checked, findings);
    }
    sort_diagnostics(policy, findings);
    std::erase_if(findings, [&](const Diagnostic& finding) {
      // A finding that points into the standard library is caused by the policy that uses the module, so it
      // is reported for each such policy.
      const std::string owner = finding.span.standard() ? policy.source().name() : "";
      return !reported_.emplace(owner + locate(finding.span), finding.code, finding.message).second;
    });
    any_fatal_ |= reaches(findings, choices_.fatal());
    checked.findings = folded(std::move(findings));
    return checked;
  }

 private:
  /// Runs `step`, and records a Failure instead of letting it end the request: the other files are still
  /// checked.
  void attempt(const std::function<void()>& step) {
    try {
      step();
    } catch (const Failure& failure) {
      result_.entries.emplace_back(failure);
      any_failure_ = true;
    }
  }

  std::vector<Loaded> load_all() {
    const PolicySearch search{request_.agents, request_.excluded, !choices_.quiet};
    std::vector<std::string> paths;
    for (const std::string& path : request_.paths)
      attempt([&] { std::ranges::move(policies_at(context_, path, search), std::back_inserter(paths)); });
    std::vector<Loaded> policies;
    const import::Surroundings surroundings{.with_machine = request_.here, .values = choices_.values};
    for (const std::string& path : paths)
      attempt([&] { policies.push_back(loader_.load_any(path, request_.from, surroundings)); });
    const bool all_read = policies.size() == paths.size();
    if (request_.with_users) attempt([&] { add_users(policies); });

    // A value has to be for a parameter of some policy. That can be told only if every policy has resolved.
    std::vector<const Policy*> resolved;
    for (const Loaded& loaded : policies) {
      if (loaded.errors.empty()) resolved.push_back(loaded.policy.get());
    }
    if (!resolved.empty() && all_read && resolved.size() == policies.size())
      require_declared(choices_.values, resolved);
    return policies;
  }

  void add_users(std::vector<Loaded>& policies) const {
    std::set<std::string> known;
    for (const Loaded& loaded : policies) known.insert(loaded.policy->identity);
    for (Loaded& user : users_of(context_, known, ".")) {
      if (known.insert(user.policy->identity).second) policies.push_back(std::move(user));
    }
  }

  /// Policies in a cycle of `use` do not count. Each of those is used by another, so all would be passed
  /// over, and the cycle would go unreported.
  static std::set<std::string> files_used_by(const std::vector<Loaded>& policies) {
    std::set<std::string> used;
    for (const Loaded& loaded : policies) {
      if (std::ranges::count(loaded.errors, Code::kCycle, &Diagnostic::code) == 0)
        used.merge(used_files(*loaded.policy));
    }
    return used;
  }

  [[nodiscard]] Diagnostics findings_of(const Policy& policy) const {
    const Host& host = context_.host;
    if (choices_.os) require_holds_on(policy, *choices_.os);
    if (request_.here) require_holds_on(policy, host.os());
    const MachineValues values = request_.here ? values_here(policy, choices_.values, files_, host.process())
                                               : MachineValues{choices_.values, choices_.values};
    check_values(policy, values.all);

    CheckOptions options{values.given, choices_.systems(), {}, request_.targets};
    if (choices_.mode) options.mode = chosen_mode(policy, choices_);
    Diagnostics findings;
    check_policy(policy, options, findings);
    if (request_.here)
      check_with_values(policy, {values.all, only(host.os()), options.mode, request_.targets}, findings);
    for (std::size_t mode = 0; mode < policy.modes.size(); ++mode) {
      if (options.mode.value_or(mode) == mode && !policy.modes[mode].unconfined)
        check_mode(policy, mode, values, findings);
    }
    return findings;
  }

  /// Adds the findings on this machine's files, if they are wanted, and each target's gaps.
  void check_mode(const Policy& policy, std::size_t mode, const MachineValues& values,
                  Diagnostics& findings) const {
    std::optional<FileView> view;
    if (request_.here && context_.host.os() == Os::kLinux) {
      const EffectivePolicy effective(std::make_shared<const BoundPolicy>(policy, Os::kLinux, values.all),
                                      mode);
      require_values(effective);
      view = checked_view(effective, files_, request_.targets, true, findings);
    }
    for (const TargetId id : request_.targets) {
      const Target& target = target_of(id);
      const EffectivePolicy textual(
          std::make_shared<const BoundPolicy>(policy, target.system(choices_.os), values.given), mode);
      const FileView* files = target.needs_files && view ? &*view : nullptr;
      Diagnostics gaps;
      const Lowered lowered = lower(target,
                                    {files != nullptr ? files->effective : textual, files,
                                     target.formats.front(), request_.abi.value_or(kLatestLandlockAbi)},
                                    gaps);
      for (Diagnostic& gap : gaps) {
        if (info_of(gap.code).family == Family::kGap)
          gap.message = sformat("on {}, {}", target.name(), gap.message);
        if (request_.lists_every_gap) add_parts_of_gap(policy, lowered, gap);
        findings.push_back(std::move(gap));
      }
    }
  }

  const Context& context_;
  const CheckRequest& request_;
  const Choices& choices_;
  FileSystem files_;
  PolicyLoader loader_;
  CheckResult result_;
  /// The place, code and message of each finding so far.
  std::set<std::tuple<std::string, Code, std::string>> reported_;
  bool any_failure_ = false;
  bool any_fatal_ = false;
};

}  // namespace

CheckResult check(const Context& context, const CheckRequest& request) {
  if (request.paths.empty()) throw Failure("there is no policy to check", "name a file or a directory");
  const Os os = request.choices.os.value_or(context.host.os());
  if (request.here && os != context.host.os())
    throw Failure(sformat("`--here` checks this machine, which does not run {}", name_of(os)),
                  "leave out one of the two");
  if (request.here && os != Os::kLinux) {
    context.observer.notice(sformat(
        "on {}, `--here` checks with this machine's parameters, but does not examine links or permissions",
        name_of(os)));
  }
  return Checker(context, request).run();
}

CheckedPolicy check_loaded(const Context& context, Loaded loaded, const Values& values) {
  const CheckRequest request{{}, {values}};
  return Checker(context, request).check(std::move(loaded));
}

}  // namespace dshc::driver
