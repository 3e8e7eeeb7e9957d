#include "driver/compile/compile.hpp"

#include "compiler/reporting/json_findings.hpp"
#include "driver/compile/overwriting.hpp"
#include "driver/policies/loading.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

class Compilation {
 public:
  Compilation(const Context& context, const CompileFiles& files, std::string target)
      : context_(context), host_(context.host), files_(files), target_(std::move(target)) {}

  /// Throws Failure.
  Status run(const ArtifactRequest& request) {
    require_inputs_kept({files_.policy});
    require_fitting_options(host_, request);
    if (files_.output) require_replaceable(host_, target_of(request.target), *files_.output);
    loaded_ = PolicyLoader(context_.host).load(files_.policy);
    require_inputs_kept(files_of(*loaded_.policy));

    compiled_.findings = loaded_.errors;
    if (loaded_.errors.empty())
      PolicyCompiler(context_, *loaded_.policy, host_.process(), files_.report.has_value())
          .compile(request, compiled_);
    const bool ok = compiled_.artifact.has_value();
    report_findings(context_, *loaded_.policy, compiled_.findings, request.choices, !ok);
    if (ok && !request.choices.quiet) report_limits(request);

    // Both files are staged before either replaces an earlier one.
    std::vector<std::unique_ptr<StagedFile>> staged;
    if (ok) staged.push_back(host_.stage(files_.output.value_or("-"), std::move(*compiled_.artifact)));
    if (files_.report) staged.push_back(host_.stage(*files_.report, report(ok).document()));
    for (const auto& file : staged) file->commit();
    return ok ? Status::kYes : Status::kNo;
  }

  /// Replaces any earlier report with one that gives `cause`.
  void write_failed_report(const std::string& cause) const {
    try {
      if (!files_.report || report_clashes_with_output() ||
          would_overwrite_policy(host_, *files_.report, known_inputs()))
        return;
      host_.stage(*files_.report, report(false).set("error", cause).document())->commit();
    } catch (const Failure& failure) {
      if (failure.message() != cause) context_.observer.failure(failure);
    }
  }

 private:
  [[nodiscard]] bool report_clashes_with_output() const {
    return files_.output && files_.report &&
           KeptFiles(host_, {*files_.report}).would_be_replaced_by(*files_.output);
  }

  /// Throws Failure if the artifact or the report would replace a policy, one of `inputs`, or each other.
  void require_inputs_kept(const std::vector<std::string>& inputs) const {
    for (const auto& output : {files_.output, files_.report}) {
      if (output) require_policies_kept(host_, *output, inputs);
    }
    if (report_clashes_with_output())
      throw Failure("`-o` and `--report` name the same file", "choose two files");
  }

  /// The policy's files. If the compilation has failed before loading the policy, it is loaded now, so that
  /// the report cannot replace a file that the policy uses.
  [[nodiscard]] std::vector<std::string> known_inputs() const {
    if (loaded_.policy) return files_of(*loaded_.policy);
    try {
      return files_of(
          *PolicyLoader(context_.host).load_text(host_.read(files_.policy, ReadRule::kRegularFile)).policy);
    } catch (const Failure&) {
      return {files_.policy};
    }
  }

  /// Says what the user has to know about a good artifact.
  void report_limits(const ArtifactRequest& request) const {
    if (compiled_.slow_start) context_.observer.notice(*compiled_.slow_start);
    if (!compiled_.machine_bound) return;
    context_.observer.notice(sformat(
        "this artifact is right only for {} as it is now",
        request.root ? sformat("the file system in `{}`", *request.root) : "this machine's file system"));
  }

  /// See docs/schemas/report.json.
  [[nodiscard]] Json report(bool ok) const {
    std::vector<Json> diagnostics;
    for (const Diagnostic& finding : compiled_.findings) {
      if (info_of(finding.code).family != Family::kGap)
        diagnostics.push_back(json_diagnostic(*loaded_.policy, finding));
    }
    return Json::object(
        {{"format", "dshc.report/1"},
         {"target", target_},
         {"mode", compiled_.mode_name},
         {"ok", ok},
         {"rules", compiled_.verdicts},
         {"gaps", compiled_.gaps},
         {"accepted", loaded_.policy ? json_acceptances(*loaded_.policy) : std::vector<Json>{}},
         {"diagnostics", diagnostics}});
  }

  const Context& context_;
  Host& host_;
  const CompileFiles& files_;
  /// As the report names it.
  std::string target_;
  Loaded loaded_;
  Compiled compiled_;
};

}  // namespace

Status compile(const Context& context, const CompileFiles& files, const ArtifactRequest& request) {
  Compilation compilation(context, files, name_of(request.target));
  try {
    return compilation.run(request);
  } catch (const Failure& failure) {
    context.observer.failure(failure);
    compilation.write_failed_report(failure.message());
    return Status::kCannotAnswer;
  } catch (const std::exception& error) {
    compilation.write_failed_report(error.what());
    throw;
  }
}

void fail_compilation(const Context& context, const CompileFiles& files, const std::string& target,
                      const Failure& failure) {
  context.observer.failure(failure);
  Compilation(context, files, target).write_failed_report(failure.message());
}

}  // namespace dshc::driver
