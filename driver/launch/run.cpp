#include "driver/launch/run.hpp"

#include "compiler/checks/check.hpp"
#include "compiler/host/host_paths.hpp"
#include "compiler/items/glob.hpp"
#include "compiler/policy/credentials.hpp"
#include "driver/launch/agent_settings.hpp"
#include "driver/launch/git_advice.hpp"
#include "driver/launch/preparation.hpp"
#include "driver/launch/protection.hpp"
#include "driver/launch/refusals.hpp"
#include "driver/launch/toolchain_settings.hpp"
#include "driver/policies/default_policy.hpp"
#include "driver/policies/loading.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

/// The topmost paths that the command can write, except /dev, /proc, /sys and `temporary`, which the audit
/// log does not watch.
std::vector<std::string> writable_roots(const FileView& view, const std::string& temporary) {
  return view.root.topmost([&](const FileNode& node) {
    return node.rights.has(Axis::kWrite) && !belongs_to_kernel(node.path) && node.path != temporary;
  });
}

class Run {
 public:
  /// `findings` holds, when a method throws, the findings that have not been reported yet.
  Run(const Context& context, const RunRequest& request, const Policy& policy, Diagnostics& findings)
      : context_(context),
        observer_(context.observer),
        request_(request),
        choices_(request.choices),
        status_(request.status),
        policy_(policy),
        findings_(findings),
        preparation_(context, policy, request.choices) {}

  /// Everything up to the moment at which the command can start.
  void prepare() {
    std::size_t mode = preparation_.mode();
    const EffectivePolicy chosen = preparation_.in_mode(mode);

    // Launch::prepare runs the checks, but only later. No file may be made and nobody asked for a policy that
    // has not been checked, so if either will happen, the checks run now as well.
    if (request_.escalation || request_.audit || !agents_of(policy_).empty() ||
        moves_toolchain_settings(policy_) || has_directories_to_create(chosen, context_.files())) {
      preparation_.require_passing_checks(request_.sandbox, nullptr, findings_);
    }
    if (request_.audit)
      audit_.emplace(open_audit(context_, chosen, *request_.audit, preparation_.caller().environment));
    // The keys come first, so that none in the command's arguments is logged or shown to an approver.
    const std::size_t wanted =
        request_.escalation ? policy_.find_mode(request_.escalation->mode).value_or(mode) : mode;
    preparation_.take_keys(wanted, request_.command);
    if (request_.escalation) mode = escalated_mode(chosen);

    effective_.emplace(preparation_.in_mode(mode));
    launch_.emplace(context_, *effective_, launch_settings());
    preparation_.adapt_to_programs(*effective_, *launch_);
    if (!launch_->prepare(&preparation_.checks(), findings_)) throw Failure(kPolicyRefused);
    require_no_fatal_finding();
    report_gaps();
    advise_on_programs();
    advise_on_git();
    if (audit_) record_start();
  }

  /// Throws only if the command could not be started.
  runtime::Ending start() {
    if (status_ != nullptr) status_->started(effective_->mode(), launch_->target());
    return launch_->run(request_.command, request_.time_limit);
  }

  /// Logs the end of the run, and then reports new write-denied paths and denials. A failure in one step does
  /// not skip the others.
  void finish(const runtime::Ending& ending) noexcept {
    const int status = exit_status_of(ending);
    // Finding the denials can take seconds on macOS, so it is done only if they will be told.
    if (effective_->os() == Os::kLinux || audit_ || status_ != nullptr ||
        (request_.mark_denials && status != 0))
      after_the_command([&] { collect_denials(); });
    after_the_command([&] { record_end(status); });
    after_the_command([&] { report_appeared(); });
    after_the_command([&] { report_refusals(status); });
    after_the_command([&] { report_denials(status); });
    after_the_command([&] { report_end(ending); });
  }

 private:
  void require_no_fatal_finding() const {
    if (reaches(findings_, choices_.fatal())) throw Failure(kPolicyRefused);
  }

  /// Throws Failure unless the escalation is approved, and recorded if there is a log.
  [[nodiscard]] std::size_t escalated_mode(const EffectivePolicy& current) const {
    const EscalationRequest& escalation = *request_.escalation;
    const Approval approval = seek_approval(context_, current, escalation, request_.command);
    if (audit_)
      audit_->escalation({current.mode().name, escalation.mode, escalation.reason, request_.command,
                          approval.granted, approval.refusal});
    if (!approval.granted)
      throw Failure("the escalation is refused, so the command was not run: " + approval.refusal);
    return policy_.find_mode(escalation.mode).value();
  }

  [[nodiscard]] LaunchSettings launch_settings() {
    LaunchSettings settings = preparation_.settings_for(*effective_, request_.sandbox);
    if (request_.mark_denials)
      settings.streams.errors = [this](std::string_view bytes) { return pass_on_errors(bytes); };
    if (audit_) settings.protected_paths.push_back(audit_->path());
    if (const auto path = status_ != nullptr ? status_->path() : std::nullopt)
      settings.protected_paths.push_back(*path);
    settings.watches_files = status_ != nullptr;
    settings.proxy.record = [this](const runtime::Connection& connection) { return record(connection); };
    return settings;
  }

  bool pass_on_errors(std::string_view bytes) noexcept {
    bool wanted = false;
    after_the_command([&] {
      wanted = observer_.command_errors(bytes);
      denials_.observe(bytes);
    });
    return wanted;
  }

  /// Returns false, which refuses the connection, if there is an audit log and the connection is not in it.
  [[nodiscard]] bool record(const runtime::Connection& connection) {
    if (request_.mark_denials && !connection.allowed && !connection.incoming) {
      observer_.connection_refused(effective_->mode(), scrubbed(policy_, connection.endpoint));
      point_to_learn();
    }
    if (status_ != nullptr && !connection.allowed)
      status_->denial(policy_, connection.incoming ? Axis::kListen : Axis::kConnect, connection.endpoint,
                      nullptr);
    try {
      if (audit_) audit_->connect(connection);
      return true;
    } catch (const Failure&) {
      return false;
    }
  }

  /// Reports how the sandbox differs from the policy. A quiet run leaves out only the gaps that deny more.
  void report_gaps() const {
    Diagnostics gaps = std::exchange(findings_, {});
    std::erase_if(gaps,
                  [](const Diagnostic& finding) { return info_of(finding.code).family != Family::kGap; });
    if (status_ != nullptr) status_->findings(policy_, gaps);
    std::erase_if(gaps, [&](const Diagnostic& gap) {
      return choices_.quiet && info_of(gap.code).verdict == Verdict::kStricter;
    });
    observer_.findings(policy_, gaps);
    for (const std::string& shortfall : launch_->shortfalls()) {
      if (!gaps.empty()) observer_.notice(shortfall);
    }
    if (const std::string& problem = launch_->network().problem; !problem.empty()) {
      report_gap(Code::kProxyLimit,
                 "only clients that use the proxy variables reach other machines, since " + problem);
    }
    for (const unsigned port : launch_->network().unavailable) {
      report_gap(
          Code::kProxyLimit,
          sformat("port {} cannot be opened on the host, so a server inside cannot be reached there", port));
    }
  }

  void report_gap(Code code, const std::string& message) const {
    observer_.notice(sformat("warning[{}]: {}", name_of(code), message));
    if (status_ != nullptr) status_->gap(code, scrubbed(policy_, message));
  }

  void tell(const std::optional<std::string>& notice) const {
    if (notice) observer_.notice(scrubbed(policy_, *notice));
  }

  void advise_on_programs() {
    if (launch_->view() == nullptr) return;
    const User user = preparation_.user_of(*launch_->view());
    check_agent_settings({user, preparation_.keys(), false}, launch_->environment(), launch_->substitutes(),
                         findings_);
    check_toolchain_settings(user, request_.command, launch_->environment(), launch_->substitutes(),
                             findings_);
    require_no_fatal_finding();
    if (status_ != nullptr) status_->findings(policy_, findings_);
    if (!findings_.empty()) observer_.findings(policy_, std::exchange(findings_, {}));
    tell(nested_sandbox(user, request_.command));
  }

  void advise_on_git() const {
    const FileView* view = launch_->view();
    if (view == nullptr || choices_.quiet) return;
    for (const std::string& notice : unreadable_git_settings(*view)) tell(notice);
    tell(hidden_tracked_files(*view, EnvironmentFiles::kWithSuffix));
  }

  /// Logs the start, and takes the snapshot against which the command's writes will be found.
  void record_start() {
    std::vector<std::string> roots;
    if (const FileView* view = launch_->view()) {
      roots = writable_roots(*view, preparation_.private_tmpdir());
    } else {
      observer_.notice(
          "the mode is unconfined, so the audit log is not protected, and only changes in the workspace are "
          "recorded");
      const Values& values = preparation_.checks().values.all;
      if (values.contains("WORKSPACE")) roots = {eventual_path(context_.host, values.at("WORKSPACE"))};
    }
    audit_->start(effective_->mode().name, launch_->target(), request_.command, roots);
    snapshot_ = context_.runtime->snapshot(roots, observer_);
  }

  /// Runs a step that comes after the command has started. Nothing may be thrown from then on, or the caller
  /// would believe that the command had not run, and might run it again.
  template <typename Step>
  void after_the_command(const Step& step) const noexcept {
    try {
      try {
        step();
      } catch (const std::exception& error) {
        observer_.notice(error.what());
      }
    } catch (...) {
      // Not even the notice could be given. The command's status still has to reach the caller.
    }
  }

  [[nodiscard]] const Term* cause_of(const runtime::Denial& denial) const {
    return launch_->view()->effective.restricting(
        denial.axis, denial.axis == Axis::kService ? name_subject(denial.path) : denial.path);
  }

  /// Fetches what the sandbox has refused, and writes it to the status stream. That stream alone also gets
  /// the attempts that the broker has only seen and left to Landlock.
  void collect_denials() {
    refused_ = launch_->sandbox().denials();
    has_all_denials_ = true;
    if (status_ == nullptr) return;
    std::set<std::pair<Axis, std::string>> told;
    const auto tell_harness = [&](const runtime::Denial& denial) {
      if (told.emplace(denial.axis, denial.path).second)
        status_->denial(policy_, denial.axis, denial.path, cause_of(denial));
    };
    const auto attempts = launch_->sandbox().attempts();
    if (attempts) {
      attempts->for_each([&](const runtime::Attempt& attempt) {
        if (attempt.has_its_files_on(context_.host))
          tell_harness({axis_of(attempt.use), std::string(attempt.path)});
      });
    }
    std::ranges::for_each(refused_, tell_harness);
    has_watched_files_ = attempts && !attempts->has_overflowed();
  }

  void report_end(const runtime::Ending& ending) const {
    if (status_ != nullptr) status_->ended(ending, has_watched_files_);
    if (ending.cause == runtime::Ending::Cause::kTimeLimit)
      observer_.notice(sformat("the time limit of {} s has ended the command", request_.time_limit));
  }

  /// The `exit` event comes last, so a log that has it is complete.
  void record_end(int status) const {
    if (!audit_) return;
    for (const runtime::Denial& denial : refused_) {
      const Term* cause = cause_of(denial);
      audit_->denial(denial.axis, denial.path, cause != nullptr ? cause->item->mention.place() : "");
    }
    for (const runtime::FileChange& change : snapshot_->changes()) {
      if (change.path != audit_->path()) audit_->write(change);
    }
    if (!has_all_denials_) throw Failure("the audit log may lack denials, so it is left without `exit`");
    audit_->exit(status);
  }

  void report_appeared() const {
    for (const std::string& path : launch_->appeared()) {
      report_gap(Code::kCreatablePath,
                 sformat("`{}` appeared during the run, though the policy denies writing it", path));
    }
  }

  void report_refusals(int status) const {
    const FileView* view = launch_->view();
    if (view == nullptr) return;
    // Hiding a plain `.env` is usually meant, so it is mentioned only when it may have been in the way.
    if (status != 0 && !choices_.quiet) tell(hidden_tracked_files(*view, EnvironmentFiles::kPlain));
    tell(stopped_programs(*view, refused_));
    const std::vector<runtime::FailedConnection> failed = launch_->sandbox().failed_connections();
    tell(stopped_connections(failed));
    // If the command has succeeded, it did not need the connections that broke.
    if (status != 0) tell(broken_connections(failed));
    // The marker of `--mark-denials` names the same files.
    if (!request_.mark_denials || status == 0)
      tell(stopped_writes(context_, *view, without_routine_writes(preparation_.user_of(*view), refused_)));
  }

  void point_to_learn() {
    if (!std::exchange(has_pointed_to_learn_, true))
      observer_.notice(
          "to find the rules that a command lacks, run it with `dshc learn` in place of `dshc run`");
  }

  void report_denials(int status) {
    if (!request_.mark_denials || status == 0) return;
    std::vector<std::string> problems;
    const auto report =
        denials_.report(*effective_, context_.files(), preparation_.caller().directory, refused_, problems);
    if (report) {
      observer_.command_denied(policy_, effective_->mode(), *report);
      point_to_learn();
    }
    for (const std::string& problem : problems) observer_.notice(scrubbed(policy_, problem));
  }

  const Context& context_;
  Observer& observer_;
  const RunRequest& request_;
  const Choices& choices_;
  StatusStream* status_;
  const Policy& policy_;
  Diagnostics& findings_;
  Preparation preparation_;
  std::optional<runtime::Audit> audit_;
  std::unique_ptr<runtime::Snapshot> snapshot_;
  runtime::DenialFinder denials_;
  std::vector<runtime::Denial> refused_;
  bool has_all_denials_ = false;
  bool has_watched_files_ = false;
  bool has_pointed_to_learn_ = false;
  std::optional<EffectivePolicy> effective_;
  /// Last, so that the sandbox has ended before anything that it uses is destroyed.
  std::optional<Launch> launch_;
};

void require_complete(const RunRequest& request) {
  if (request.command.empty()) throw Failure("no command to run", "write `dshc run [POLICY] -- COMMAND...`");
  if (request.escalation && request.escalation->reason.find_first_not_of(" \t\r\n") == std::string::npos)
    throw Failure("an escalation needs a reason", "add `--reason TEXT`, for the person who decides");
  if (request.audit && request.audit->empty())
    throw Failure("the audit log has no name", "write `--audit FILE`");
}

}  // namespace

int run(const Context& context, const RunRequest& request) {
  if (context.runtime == nullptr)
    throw Failure("`run` works on Linux and macOS only", "use `dshc compile` for this system");
  require_complete(request);
  Loaded loaded =
      PolicyLoader(context.host).load(request.policy ? *request.policy : default_policy_to_run(context));
  const Policy& policy = *loaded.policy;
  Diagnostics& findings = loaded.errors;
  const auto report = [&](const Diagnostics& causes) {
    context.observer.findings(policy, causes);
    if (request.status != nullptr) request.status->findings(policy, causes);
  };
  try {
    if (!findings.empty()) throw Failure(kPolicyHasErrors);
    Run session(context, request, policy, findings);
    session.prepare();
    const runtime::Ending ending = session.start();
    session.finish(ending);
    return exit_status_of(ending);
  } catch (const OutOfBudget& exhausted) {
    report({analysis_limit(policy, exhausted)});
    throw Failure(kPolicyRefused);
  } catch (const Failure&) {
    std::erase_if(findings,
                  [&](const Diagnostic& finding) { return finding.severity < request.choices.fatal(); });
    report(findings);
    throw;
  }
}

}  // namespace dshc::driver
