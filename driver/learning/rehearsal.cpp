#include "driver/learning/rehearsal.hpp"

#include "compiler/policy/catalogue.hpp"
#include "driver/launch/agent_settings.hpp"
#include "driver/learning/widening.hpp"

namespace dshc::driver {
namespace {

/// How much more than its policy a sandbox lets the command do.
enum class Leeway { kFilesAndHosts, kHosts, kNone };

/// The attempt that a denial stands for. A denial does not say how a file was to be written, so every write
/// counts as creating it.
runtime::Attempt attempt_behind(Axis axis, std::string_view path) {
  using runtime::Use;
  return {path, axis == Axis::kRead     ? Use::kRead
                : axis == Axis::kExec   ? Use::kRun
                : axis == Axis::kSocket ? Use::kConnect
                                        : Use::kCreate};
}

class Rehearser {
 public:
  Rehearser(const Context& context, const Preparation& preparation, const FileView& view, const Bans& bans,
            const RehearsalRequest& request)
      : context_(context),
        preparation_(preparation),
        view_(view),
        bans_(bans),
        request_(request),
        effective_(preparation.in_mode(preparation.mode())),
        directory_(
            context.runtime->temporary_directory(value_in(context.host.process().environment, "TMPDIR"))),
        consents_(context, effective_, bans, directory_->path(), request.assumes_yes) {}

  /// Sets up the sandbox and reports its warnings. If they are fatal, it throws Failure and leaves them in
  /// `findings`.
  void set_up(Diagnostics& findings) {
    launch_with_most_leeway(findings);
    if (reaches(findings, preparation_.fatal())) throw Failure(kPolicyRefused);
    context_.observer.findings(effective_.policy(), std::exchange(findings, {}));
  }

  Rehearsal run() {
    context_.observer.notice(
        result_.why_files_stay_closed.empty()
            ? "learning: the command may read all that is not secret, personal or denied, and what it writes "
              "or copies beyond its policy is thrown away"
            : "learning from refusals alone, since " + result_.why_files_stay_closed);
    result_.ending = launch_->run(request_.command);
    result_.has_namespaces = launch_->network().is_private;
    result_.connections = consents_.seen();
    auto attempts = launch_->sandbox().attempts();
    result_.has_seen_files = attempts || effective_.os() == Os::kMacos;
    if (attempts) {
      result_.attempts = std::move(*attempts);
    } else {
      infer_attempts();
    }
    return std::move(result_);
  }

 private:
  void launch_with_most_leeway(Diagnostics& findings) {
    for (const Leeway leeway : {Leeway::kFilesAndHosts, Leeway::kHosts}) {
      try {
        Diagnostics found;
        if (try_launch(leeway, found)) {
          findings = std::move(found);
          return;
        }
        const auto error = std::ranges::find(found, Severity::kError, &Diagnostic::severity);
        throw Failure(error->message);
      } catch (const Failure& failure) {
        if (leeway == Leeway::kFilesAndHosts) result_.why_files_stay_closed = failure.message();
      }
    }
    if (!try_launch(Leeway::kNone, findings)) throw Failure(kPolicyRefused);
  }

  bool try_launch(Leeway leeway, Diagnostics& findings) {
    launch_.reset();
    widened_.emplace(effective_);
    LaunchSettings settings = preparation_.settings_for(effective_, request_.sandbox);
    settings.streams.output_to_errors = true;
    settings.protected_paths.push_back(consents_.path());
    settings.watches_files = true;
    settings.baseline = &view_;
    settings.proxy.record = consents_.recorder();
    if (leeway != Leeway::kNone) {
      widened_->open_network();
      settings.proxy.consent = consents_.check(leeway == Leeway::kFilesAndHosts);
    }
    if (leeway == Leeway::kFilesAndHosts) {
      widened_->open_files(bans_, settings.layer.emplace(plan_layer(view_)));
    } else {
      // The sandbox supplies these shared directories if they are missing. A program would otherwise fail at
      // making one, before it has shown which directory of its own it needs.
      for (const char* shared : {"~/.cache", "~/.config", "~/.local/share", "~/.local/state"})
        settings.stand_ins.push_back(preparation_.user_of(view_).path(shared));
      std::erase_if(settings.stand_ins,
                    [&](const std::string& path) { return view_.files->real_path("/", path) != path; });
      settings.streams.errors = [this](std::string_view bytes) {
        error_messages_.observe(bytes);
        return context_.observer.command_errors(bytes);
      };
    }
    launch_.emplace(context_, widened_->effective(), std::move(settings));
    preparation_.adapt_to_programs(effective_, *launch_);
    if (!launch_->prepare(nullptr, findings)) return false;

    // Gaps that only deny more are not reported. Nor are those of widened file rules, which are not the
    // user's.
    std::erase_if(findings, [&](const Diagnostic& gap) {
      return leeway == Leeway::kFilesAndHosts || info_of(gap.code).verdict == Verdict::kStricter;
    });
    Diagnostics of_settings;
    check_agent_settings({preparation_.user_of(*launch_->view()), preparation_.keys(), false},
                         launch_->environment(), launch_->substitutes(), of_settings);
    std::ranges::copy_if(of_settings, std::back_inserter(findings),
                         [](const Diagnostic& finding) { return finding.code == Code::kKeyInSettings; });
    return true;
  }

  /// For a sandbox that has not watched: from what it has recorded, and from the command's error messages.
  void infer_attempts() {
    const std::string& directory = preparation_.caller().directory;
    const FileSystem files = context_.files();
    for (const auto& [axis, path] : launch_->sandbox().denials())
      axis == Axis::kService ? result_.services.push_back(path)
                             : result_.attempts.add(attempt_behind(axis, path));
    std::vector<std::string> unexplained;
    const auto report = error_messages_.report(effective_, files, directory, {}, unexplained);
    for (const runtime::ExplainedDenial& denial : report.value_or(runtime::DenialReport()).denials)
      result_.attempts.add(attempt_behind(denial.axis, files.real_path(directory, denial.path)));
  }

  const Context& context_;
  const Preparation& preparation_;
  const FileView& view_;
  const Bans& bans_;
  const RehearsalRequest& request_;
  EffectivePolicy effective_;
  std::unique_ptr<runtime::TemporaryDirectory> directory_;
  Consents consents_;
  runtime::DenialFinder error_messages_;
  Rehearsal result_;
  std::optional<WidenedPolicy> widened_;
  /// Last, so that the sandbox has ended before anything that it uses is destroyed.
  std::optional<Launch> launch_;
};

}  // namespace

Rehearsal rehearse(const Context& context, const Preparation& preparation, const FileView& view,
                   const Bans& bans, const RehearsalRequest& request, Diagnostics& findings) {
  Rehearser rehearser(context, preparation, view, bans, request);
  rehearser.set_up(findings);
  return rehearser.run();
}

}  // namespace dshc::driver
