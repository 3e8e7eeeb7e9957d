// Checks a policy that was translated from another tool's file. Checks such as `redundant-rule` are left out,
// because the user did not write the translation. So is each finding that the author could not mend in that
// file.
#include "compiler/checks/agents/agent_analysis.hpp"
#include "compiler/checks/analysis.hpp"
#include "compiler/checks/named_set.hpp"
#include "compiler/policy/credentials.hpp"

namespace dshc {
namespace {

Values with_home(Values values, const Imported& imported) {
  if (imported.home) values.emplace("HOME", *imported.home);
  return values;
}

Set exactly(const EffectivePolicy& effective, const std::string& path) {
  return Set::exactly(path, effective.bound().folding());
}

/// The usual paths of secret sockets. In a policy, denying `read` also denies `socket`, but other tools need
/// not work that way. So an imported file is checked only for these sockets, and not for every secret path.
Set usual_sockets(const EffectivePolicy& effective) {
  const std::string& home = effective.bound().directory("HOME").value();
  std::vector<Set> all;
  for (const std::string& path :
       std::vector<std::string>{"/var/run/docker.sock", "/private/var/run/docker.sock", "/run/user/1000/bus",
                                "/tmp/ssh-x/agent.1", "/private/tmp/com.apple.launchd.x/Listeners",
                                home + "/.docker/run/docker.sock", home + "/.colima/default/docker.sock"})
    all.push_back(exactly(effective, path));
  return Set::of(all);
}

/// The secrets outside the home directory that are only sockets. Permission to read them reveals nothing.
Set socket_only_secrets(const EffectivePolicy& effective) {
  const Set sockets = usual_sockets(effective) -
                      Set::beneath(effective.bound().directory("HOME").value(), effective.bound().folding());
  std::vector<Set> found;
  for (const Term& secret : effective.secrets(Domain::kPath)) {
    if (overlap(secret.head, sockets)) found.push_back(secret.head);
  }
  return Set::of(found);
}

/// Whether a pattern starts with a wildcard, and is not simply everything.
bool is_floating(const Pattern& pattern) {
  const std::string start =
      pattern.base().empty() && !pattern.is_literal() ? pattern.tail().front().spelling() : "";
  return start.starts_with('*') && start != "*";
}

/// The names that are likely to exist among what `terms` cover.
std::vector<std::string> usual_names(const std::vector<Term>& terms) {
  std::vector<std::string> names;
  for (const Term& term : terms) {
    const std::string base = term.head.pattern().base();
    if (term.head.pattern().is_literal()) {
      for (const char* rest : {"", "/id_rsa", "/id_ed25519", "/credentials"}) names.push_back(base + rest);
    } else if (!base.empty() && term.set.contains(base + "/.env") && !term.set.contains(base + "/other")) {
      // The pattern singles this name out, as `**/.env` does and `~/.ssh/*` does not.
      names.push_back(base + "/.env");
    }
  }
  return names;
}

/// Narrows each floating allow to the usual sensitive names that it matches. `/**/*.plist` matches
/// `~/.ssh/x.plist`, but there is no such key.
EffectivePolicy with_floating_allows_narrowed(EffectivePolicy effective) {
  for (const Axis axis : {Axis::kRead, Axis::kWrite, Axis::kService}) {
    const auto floats = [](const Term& term) { return is_floating(term.head.pattern()); };
    if (std::ranges::none_of(effective.allows(axis), floats)) continue;
    std::vector<Term> sensitive = effective.terms_of(effective.policy().host_code);
    std::ranges::copy(effective.secrets(domain_of(axis)), std::back_inserter(sensitive));
    std::vector<Term> narrowed;
    for (const Term& allow : effective.allows(axis)) {
      if (!floats(allow)) narrowed.push_back(allow);
      for (const std::string& usual : floats(allow) ? usual_names(sensitive) : std::vector<std::string>{}) {
        if (allow.set.contains(usual))
          narrowed.emplace_back(*allow.rule, *allow.item, exactly(effective, usual), Set{});
      }
    }
    effective.replace_rules(axis, true, std::move(narrowed));
  }
  return effective;
}

std::vector<EffectivePolicy> narrowed_policies(const Policy& policy, const Values& values) {
  std::vector<EffectivePolicy> all = effective_policies_of(policy, policy.systems, values);
  std::ranges::transform(all, all.begin(), with_floating_allows_narrowed);
  return all;
}

/// Runs the checks of what a sandbox exposes on the upper or the lower bound of an imported policy, and words
/// the help in terms of the tool's own settings. Methods throw OutOfBudget.
class ExposureCheck {
 public:
  /// If `certain` is not null, it is the lower bound of `policy`, and only the subjects that it does not
  /// allow are checked.
  ExposureCheck(const Policy& policy, const Policy* certain, const Imported& imported,
                const CheckOptions& options)
      : certain_(certain),
        remedies_(imported.remedies),
        analysis_(narrowed_policies(policy, with_home(options.values, imported)), options, findings_) {}

  Diagnostics of_reading() {
    for (const EffectivePolicy& effective : analysis_.selected()) check_secrets(effective);
    if (certain_ != nullptr) return findings_;
    check_daemon_reachable(analysis_);
    check_unconfined_default(analysis_);
    const std::size_t first = findings_.size();
    check_top_level_only(analysis_);
    for (std::size_t i = first; i < findings_.size(); ++i) findings_[i].topic = "all";
    return findings_;
  }

  /// Checks for `host-code-writable`. Inside the workspace only git's hooks are checked, because these
  /// sandboxes exist to let the workspace be written, and few of them can protect a name at every depth.
  Diagnostics of_writing() {
    for (const EffectivePolicy& effective : analysis_.selected()) {
      check_named_set(
          effective, remedies_.write,
          {Code::kHostCodeWritable, effective.policy().host_code, "which the host later runs unconfined", ""},
          in_workspace(effective, "") - in_workspace(effective, "/.git/hooks"));
    }
    return findings_;
  }

 private:
  static Set in_workspace(const EffectivePolicy& effective, const char* rest) {
    return Set::beneath(effective.bound().directory("WORKSPACE").value() + rest, effective.bound().folding());
  }

  /// What the lower bound allows on `axis`, which has been checked already. It is empty if there is no
  /// `certain_`.
  [[nodiscard]] Set allowed_by_lower_bound(const EffectivePolicy& effective, Axis axis) const {
    if (certain_ == nullptr) return {};
    const BoundPolicy& bound = effective.bound();
    const auto lower =
        std::make_shared<const BoundPolicy>(*certain_, bound.os(), bound.values(), bound.layout());
    return with_floating_allows_narrowed({lower, effective.mode_index()}).allowed(axis);
  }

  void check_named_set(const EffectivePolicy& effective, std::string_view remedy,
                       const NamedSetWarning& warning, const Set& ignored) {
    with_remedy(remedy, [&] {
      warning.check(analysis_, effective, ignored | allowed_by_lower_bound(effective, warning.set.axis));
    });
  }

  void check_secrets(const EffectivePolicy& effective) {
    const auto report = [&](std::string_view remedy, Code code, Axis axis, const Set& among) {
      with_remedy(remedy, [&] {
        report_secrets(analysis_, code, effective, axis, among - allowed_by_lower_bound(effective, axis));
      });
    };
    report(remedies_.read, Code::kSecretReadable, Axis::kRead,
           effective.everything(Axis::kRead) - socket_only_secrets(effective));
    report(remedies_.socket, Code::kSecretReadable, Axis::kSocket, usual_sockets(effective));
    report(remedies_.service, Code::kSecretReadable, Axis::kService, effective.everything(Axis::kService));
    report(remedies_.variable, Code::kSecretPassed, Axis::kEnv, effective.everything(Axis::kEnv));
    check_named_set(effective, remedies_.read,
                    {Code::kPersonalReadable, effective.policy().personal, "which holds personal data", ""},
                    in_workspace(effective, "") | effective.secrets(Domain::kPath).all());
  }

  /// Runs `check`, and gives its findings `remedy` as their help. Does nothing if `remedy` is empty, because
  /// the author could not mend such a finding in the tool's file.
  void with_remedy(std::string_view remedy, const std::function<void()>& check) {
    if (remedy.empty()) return;
    const std::size_t first = findings_.size();
    check();
    for (std::size_t i = first; i < findings_.size(); ++i) {
      Diagnostic& finding = findings_[i];
      finding.help = remedy;
      finding.topic = finding.severity == Severity::kError ? finding.witness.value_or("") : "all";
      finding.related.clear();
    }
  }

  const Policy* certain_;
  const Remedies& remedies_;
  Diagnostics findings_;
  Analysis analysis_;
};

/// Runs `check` on the lower bound, and then on what lies between the bounds, where a finding says that it is
/// uncertain.
Diagnostics exposures(const Policy& upper, const Imported& imported, const CheckOptions& options,
                      Diagnostics (ExposureCheck::*check)()) {
  const Policy& lower = upper.lower_bound();
  Diagnostics found = (ExposureCheck(lower, nullptr, imported, options).*check)();
  if (&lower == &upper) return found;
  for (Diagnostic& finding : (ExposureCheck(upper, &lower, imported, options).*check)()) {
    finding.message = replaced(finding.message, " can be ", " may be ");
    const Doubt& doubt =
        imported.doubt_about(finding.code == Code::kSecretPassed ? Axis::kEnv : Axis::kRead, finding.span);
    finding.related.push_back({doubt.span, "dshc cannot be sure: " + doubt.what});
    found.push_back(std::move(finding));
  }
  return found;
}

/// Throws OutOfBudget.
void run_checks(const Policy& policy, const Imported& imported, const CheckOptions& options,
                Diagnostics& found) {
  const auto add = [&](Diagnostics more) { std::ranges::move(more, std::back_inserter(found)); };
  add(credential_findings(policy));
  if (imported.chooses_sandbox) {
    add(exposures(policy, imported, options, &ExposureCheck::of_reading));
    add(exposures(policy.for_axis(Axis::kWrite), imported, options, &ExposureCheck::of_writing));
  }
  if (!imported.permissions || imported.permissions->calls.empty()) return;
  const auto sandboxes = effective_policies_of(policy, policy.systems, with_home(options.values, imported));
  permissions::check_permissions(*imported.permissions, sandboxes[policy.default_mode], found);
}

}  // namespace

void check_imported(const Policy& policy, const CheckOptions& options, Diagnostics& findings) {
  const Imported& imported = policy.imported.value();
  Diagnostics found;
  try {
    run_checks(policy, imported, options, found);
  } catch (const OutOfBudget& exhausted) {
    found.push_back(analysis_limit(policy, exhausted));
  }
  // Leave out the `not-carried` notes. They matter when the translation is to be used as a policy, but not
  // when the original file is checked.
  std::ranges::copy_if(imported.findings, std::back_inserter(found),
                       [](const Diagnostic& finding) { return finding.code != Code::kNotCarried; });

  // A finding with the first code of a pair is dropped if the same setting has one with the second, more
  // serious code.
  constexpr std::array<std::pair<Code, Code>, 3> kImplied{
      {{Code::kPersonalReadable, Code::kSecretReadable},
       {Code::kUnconfinedFallback, Code::kLeavesSandbox},
       {Code::kHostCodeWritable, Code::kUnconfinedFallback}}};
  std::set<std::pair<Code, Span>> present;
  for (const Diagnostic& finding : found) present.emplace(finding.code, finding.span.as_written());
  for (Diagnostic& finding : found) {
    const auto is_implied = [&](const auto& pair) {
      return finding.code == pair.first && present.contains({pair.second, finding.span.as_written()});
    };
    if (std::ranges::none_of(kImplied, is_implied)) findings.push_back(std::move(finding));
  }
}

}  // namespace dshc
