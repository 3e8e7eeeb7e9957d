// Checks a policy that was translated from another tool's file. Checks such as `redundant-rule` are left out,
// because the user did not write the translation. So is each finding that the author could not mend in that
// file.
#include "compiler/checks/agents/agent_analysis.hpp"
#include "compiler/checks/analysis.hpp"
#include "compiler/checks/named_set.hpp"

namespace dshc {
namespace {

Set exactly(const EffectivePolicy& effective, const std::vector<std::string>& paths) {
  std::vector<Set> all;
  all.reserve(paths.size());
  for (const std::string& path : paths)
    all.emplace_back(Pattern(path, {}, Reach::kExact, effective.bound().folding()));
  return Set::of(all);
}

/// A policy keeps sockets from wherever it denies reading, but other tools need not. So their files are asked
/// only about the places where secret sockets usually are.
Set usual_sockets(const EffectivePolicy& effective) {
  const std::string& home = effective.bound().directory("HOME").value();
  return exactly(effective, {"/var/run/docker.sock", "/private/var/run/docker.sock", "/run/user/1000/bus",
                             "/tmp/ssh-x/agent.1", "/private/tmp/com.apple.launchd.x/Listeners",
                             home + "/.docker/run/docker.sock", home + "/.colima/default/docker.sock"});
}

/// What a pattern that starts with `/**` matches only in theory. `/**/*.plist` matches `~/.ssh/x.plist`, but
/// there is no such key.
Set far_fetched(const EffectivePolicy& effective, Axis axis) {
  std::vector<Set> floating;
  for (const Axis granting : granting_axes(axis)) {
    for (const Term& term : effective.allows(granting)) {
      const Pattern& pattern = term.head.pattern();
      if (pattern.base().empty() && !pattern.is_literal() && pattern.tail().front().is_deep())
        floating.push_back(term.head);
    }
  }
  if (floating.empty()) return {};
  std::vector<std::string> usual;
  const auto add = [&](const Terms& terms) {
    for (const Term& term : terms) {
      for (const char* rest : {"", "/id_rsa", "/id_ed25519", "/credentials"}) {
        if (term.head.pattern().is_literal()) usual.push_back(term.head.pattern().base() + rest);
      }
    }
  };
  add(effective.secrets(Domain::kPath));
  add(Terms(
      effective.terms_of(axis == Axis::kRead ? effective.policy().personal : effective.policy().host_code)));
  return Set::of(floating) - exactly(effective, usual);
}

/// Finds what the sandbox exposes, with help in the tool's own terms.
class ExposureCheck {
 public:
  ExposureCheck(Analysis& analysis, const Remedies& remedies, Diagnostics& findings)
      : analysis_(analysis), remedies_(remedies), findings_(findings) {}

  void run(const EffectivePolicy& effective) {
    const Policy& policy = analysis_.policy();
    const Set unlikely = far_fetched(effective, Axis::kRead);
    const auto secrets = [&](Code code, Axis axis, const Set& subjects) {
      return [&, code, axis, subjects] { report_secrets(analysis_, code, effective, axis, subjects); };
    };
    with(remedies_.read,
         secrets(Code::kSecretReadable, Axis::kRead, effective.everything(Axis::kRead) - unlikely));
    with(remedies_.socket, secrets(Code::kSecretReadable, Axis::kSocket, usual_sockets(effective)));
    with(remedies_.socket,
         secrets(Code::kSecretReadable, Axis::kService, effective.everything(Axis::kService)));
    with(remedies_.variable, secrets(Code::kSecretPassed, Axis::kEnv, effective.everything(Axis::kEnv)));

    const Set workspace =
        Set::beneath(effective.bound().directory("WORKSPACE").value(), effective.bound().folding());
    with(remedies_.read, [&] {
      NamedSetWarning{Code::kPersonalReadable, policy.personal, "which holds personal data", ""}.check(
          analysis_, effective, workspace | unlikely | effective.secrets(Domain::kPath).all());
    });
    // Writing the workspace is what these sandboxes are for, and few can protect a name at any depth. So only
    // git's own folder is asked about there.
    const Set repository = Set::beneath(effective.bound().directory("WORKSPACE").value() + "/.git/hooks",
                                        effective.bound().folding());
    with(remedies_.write, [&] {
      NamedSetWarning{Code::kHostCodeWritable, policy.host_code, "which the host later runs unconfined", ""}
          .check(analysis_, effective, (workspace - repository) | far_fetched(effective, Axis::kWrite));
    });
  }

 private:
  /// Runs `check`, unless the tool has no remedy for what it finds.
  void with(std::string_view remedy, const std::function<void()>& check) {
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

  Analysis& analysis_;
  const Remedies& remedies_;
  Diagnostics& findings_;
};

/// Throws OutOfBudget.
Diagnostics exposures(const Policy& policy, const Imported& imported, const CheckOptions& options) {
  Values values = options.values;
  if (imported.home) values.emplace("HOME", *imported.home);
  Diagnostics findings;
  Analysis analysis(effective_policies_of(policy, policy.systems, values), options, findings);
  check_literal_credential(analysis);
  if (imported.chooses_sandbox) {
    for (const EffectivePolicy& effective : analysis.selected())
      ExposureCheck(analysis, imported.remedies, findings).run(effective);
    check_daemon_reachable(analysis);
    check_top_level_only(analysis);
    check_unconfined_default(analysis);
  }
  if (const auto& settings = policy.imported.value().permissions)
    permissions::check_permissions(*settings, analysis.everywhere()[policy.default_mode], findings);
  return findings;
}

/// Where the lower bound does not bear a finding out, says that it is uncertain, and why.
void mark_uncertain(const Imported& imported, const Diagnostics& certain, Diagnostic& finding) {
  const std::size_t verb = finding.message.find(" can be ");
  if (verb == std::string::npos) return;
  const auto same = std::ranges::find_if(certain, [&](const Diagnostic& other) {
    return other.code == finding.code && other.span.as_written() == finding.span.as_written();
  });
  if (same != certain.end()) {
    finding = *same;
    return;
  }
  finding.message.replace(verb, std::string_view(" can").size(), " may");
  const Doubt& doubt =
      imported.doubt_about(finding.code == Code::kSecretPassed ? Axis::kEnv : Axis::kRead, finding.span);
  finding.related.push_back({doubt.span, "dshc cannot be sure: " + doubt.what});
}

}  // namespace

void check_imported(const Policy& policy, const CheckOptions& options, Diagnostics& findings) {
  const Imported& imported = policy.imported.value();
  Diagnostics found;
  try {
    found = exposures(policy, imported, options);
    if (imported.lower_bound && !found.empty()) {
      const Diagnostics certain = exposures(*imported.lower_bound, imported, options);
      for (Diagnostic& finding : found) mark_uncertain(imported, certain, finding);
    }
  } catch (const OutOfBudget& exhausted) {
    found.push_back(analysis_limit(policy, exhausted));
  }
  // What a policy cannot say matters only to someone who imports one.
  std::ranges::copy_if(imported.findings, std::back_inserter(found),
                       [](const Diagnostic& finding) { return finding.code != Code::kNotCarried; });

  // The graver of two findings on one setting says it all.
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
