#include <filesystem>

#include "cli/choices.hpp"
#include "cli/denials.hpp"
#include "cli/escalation.hpp"
#include "cli/loading.hpp"
#include "cli/render/diagnostics.hpp"
#include "compiler/checks/check.hpp"
#include "compiler/policy/credentials.hpp"
#include "compiler/semantics/decision.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

#ifdef DSHC_RUNTIME
#include "runtime/events/audit.hpp"
#include "runtime/linux/launcher.hpp"
#include "runtime/linux/scratch_directory.hpp"
#endif

namespace dshc::cli {

#ifdef DSHC_RUNTIME
namespace {

class Run {
 public:
  Run(const Options& options, const Policy& policy, Diagnostics& findings,
      runtime::ScratchDirectory& temporary)
      : options_(options), policy_(policy), findings_(findings), temporary_(temporary) {}

  int run() {
    const Values given = given_values(options_);
    require_declared(given, {&policy_});
    require_holds_on(policy_, Os::kLinux);
    std::size_t mode = chosen_mode(policy_, options_);
    if (policy_.modes[mode].unconfined && mode != policy_.default_mode) {
      throw Failure(sformat("mode `{}` is unconfined, and `--mode` cannot choose it", *options_.mode),
                    "choose a confined mode, or ask for this one with `--escalate`");
    }
    runtime::LaunchOptions launch = launch_options(options_);
    values_ = values_here(policy_, given, FileSystem());
    if (!given.contains("TMPDIR")) values_.all["TMPDIR"] = temporary_.make(values_.all.at("TMPDIR"));
    launch.process.environment["TMPDIR"] = values_.all.at("TMPDIR");
    const auto bound = std::make_shared<const BoundPolicy>(policy_, Os::kLinux, values_.all);

    // Nothing is made, and nobody is asked, on the strength of a policy that has not been checked.
    if (!policy_.creates.empty() || options_.escalate || options_.audit) {
      check(launch.target.value_or("linux"), nullptr, findings_);
      require_no_error();
      findings_.clear();
    }
    if (options_.audit)
      audit_.emplace(EffectivePolicy(bound, mode), std::filesystem::absolute(*options_.audit).string(),
                     launch.process.environment);
    if (options_.escalate) mode = escalated({bound, mode});
    const EffectivePolicy effective(bound, mode);
    watch(effective, launch);

    if (!options_.quiet) launch.explain_delay = warn;
    runtime::Launcher launcher(effective, launch);
    launcher.create_directories();
    launcher.prepare([&](const std::string& target, const FileView* view,
                         Diagnostics& found) { check(target, view, found); },
                     findings_);
    require_no_error();
    if (print_gaps() && launcher.passed_over())
      warn("these are the gaps of Landlock alone, since " + *launcher.passed_over());
    for (const unsigned port : launcher.taken_ports())
      warn(
          sformat("warning[proxy-limit]: port {} cannot be opened on the host, so a server inside cannot be "
                  "reached there",
                  port));
    const std::optional<runtime::Snapshot> before = admit(effective, launcher);
    const int status = launcher.run(options_.command, false, 0, [&] { release_early(launcher); });
    // The command has run, so nothing that fails from here on may turn its status into 125.
    for (const auto& step :
         std::array<std::function<void()>, 2>{[&] { record_end(launcher, before, status); },
                                              [&] { report_end(effective, launcher, status); }}) {
      try {
        step();
      } catch (const std::exception& error) {
        warn(error.what());
      }
    }
    launcher.close();
    temporary_.remove();
    exit_at_once(status);
  }

 private:
  static void warn(const std::string& message) { print("dshc: " + printable(message) + "\n", Stream::kErr); }

  [[nodiscard]] std::size_t escalated(const EffectivePolicy& current) const {
    const std::string refusal = seek_approval(options_, current);
    if (audit_)
      audit_->escalation(current.mode().name, *options_.escalate, *options_.reason, options_.command,
                         refusal);
    if (!refusal.empty()) throw Failure("the escalation is refused, so the command was not run: " + refusal);
    return policy_.find_mode(*options_.escalate).value();
  }

  /// Connects `--audit` and `--mark-denials` to the launch.
  void watch(const EffectivePolicy& effective, runtime::LaunchOptions& launch) {
    if (audit_) launch.protected_paths = {audit_->path()};
    if (options_.mark_denials) {
      launch.streams.errors = [this](std::string_view errors) {
        denials_.observe(errors);
        return write_fully(STDERR_FILENO, errors);
      };
    }
    launch.record = [this, &effective](const proxy::Connection& connection) {
      if (options_.mark_denials && !connection.allowed && !connection.incoming)
        print(connection_marker(effective.mode(), scrubbed(policy_, connection.endpoint)) + "\n",
              Stream::kErr);
      try {
        if (audit_) audit_->connect(connection);
        return true;
      } catch (const Failure&) {
        return false;
      }
    };
  }

  [[nodiscard]] std::optional<runtime::Snapshot> admit(const EffectivePolicy& effective,
                                                       const runtime::Launcher& launcher) const {
    if (!audit_) return std::nullopt;
    std::vector<std::string> roots;
    if (launcher.view() != nullptr) {
      roots = runtime::writable_roots(*launcher.view(), temporary_.path());
    } else {
      warn(
          "the mode is unconfined, so the audit log is not protected, and only changes in the workspace are "
          "recorded");
      if (values_.all.contains("WORKSPACE"))
        roots = {std::filesystem::weakly_canonical(values_.all.at("WORKSPACE")).string()};
    }
    audit_->start(effective.mode().name, launcher.view() != nullptr ? launcher.target() : "none",
                  options_.command, roots);
    return runtime::Snapshot(roots);
  }

  /// Lets the temporary directory go while the sandbox is taken down, if no report has to look at it.
  void release_early(const runtime::Launcher& launcher) {
    if (audit_ || options_.mark_denials) return;
    try {
      appeared_ = launcher.appeared();
      temporary_.release();
    } catch (const std::exception&) {
      // report_end tries again, and says what went wrong.
    }
  }

  void record_end(const runtime::Launcher& launcher, const std::optional<runtime::Snapshot>& before,
                  int status) const {
    if (!audit_ || !before) return;
    for (const auto& [axis, path] : launcher.denials()) {
      const Term* cause = launcher.view()->effective.restricting(axis, path);
      audit_->denial(axis, path, cause != nullptr ? cause->item->mention.place() : "");
    }
    for (const runtime::FileChange& change : before->changes()) {
      if (change.path != audit_->path()) audit_->write(change);
    }
    audit_->exit(status);
  }

  void report_end(const EffectivePolicy& effective, const runtime::Launcher& launcher, int status) const {
    for (const std::string& path : appeared_ ? *appeared_ : launcher.appeared())
      warn(sformat(
          "warning[creatable-path]: `{}` appeared during the run, though the policy denies writing it",
          path));
    if (!options_.mark_denials || status == 0) return;
    Denials::Known known;
    for (const auto& [axis, path] : launcher.denials()) known.emplace_back(axis, path);
    print(denials_.report(launcher.view() != nullptr ? launcher.view()->effective : effective,
                          current_process().directory, known),
          Stream::kErr);
  }

  void check(const std::string& target, const FileView* view, Diagnostics& found) const {
    check_policy(policy_, {values_.given, kAllSystems, {}, {target}, nullptr, options_.strict}, found);
    check_with_values(policy_, {values_.all, only(Os::kLinux), {}, {target}, nullptr, options_.strict},
                      found);
    if (view != nullptr)
      check_on_files(*view, {{}, kAllSystems, {}, {target}, view->files, options_.strict}, found);
  }

  void require_no_error() const {
    if (reaches(findings_, options_.fatal()))
      throw Failure("the policy is refused, so the command was not run");
  }

  /// Says whether there were any.
  [[nodiscard]] bool print_gaps() const {
    std::erase_if(findings_, [&](const Diagnostic& finding) {
      const Code& code = code_named(finding.code);
      return code.family != Code::Family::kGap || (options_.quiet && code.verdict == Verdict::kStricter);
    });
    print_diagnostics(policy_, findings_, Stream::kErr);
    return !std::exchange(findings_, {}).empty();
  }

  const Options& options_;
  const Policy& policy_;
  Diagnostics& findings_;
  runtime::ScratchDirectory& temporary_;
  MachineValues values_;
  std::optional<runtime::Audit> audit_;
  Denials denials_;
  std::optional<std::vector<std::string>> appeared_;
};

void require_fitting_escalation(const Options& options) {
  if (options.escalate && options.reason.value_or("").find_first_not_of(" \t\r\n") == std::string::npos)
    throw Failure("an escalation needs a reason", "add `--reason TEXT`, for the person who decides");
  if (!options.escalate && options.reason)
    throw Failure("`--reason` goes with `--escalate`", "name the mode to ask for");
  if (options.audit && options.audit->empty())
    throw Failure("the audit log has no name", "write `--audit FILE`");
}

}  // namespace

int run_command(const Options& options) {
  if (options.command.empty()) throw Failure("no command to run", "write `dshc run POLICY -- COMMAND...`");
  require_fitting_escalation(options);
  runtime::ScratchDirectory temporary;
  Loaded loaded = load(options.operands.front());
  Diagnostics& findings = loaded.errors;
  try {
    if (!findings.empty()) throw Failure("the policy has errors, so the command was not run");
    return Run(options, *loaded.policy, findings, temporary).run();
  } catch (const OutOfBudget& exhausted) {
    print_diagnostics(*loaded.policy, {analysis_limit(*loaded.policy, exhausted)}, Stream::kErr);
    throw Failure("the policy is refused, so the command was not run");
  } catch (const Failure&) {
    std::erase_if(findings, [&](const Diagnostic& d) { return d.severity < options.fatal(); });
    print_diagnostics(*loaded.policy, findings, Stream::kErr);
    throw;
  }
}
#else
int run_command(const Options& /*options*/) {
  throw Failure("`run` works on Linux only", "use `dshc compile` for this system");
}
#endif

}  // namespace dshc::cli
