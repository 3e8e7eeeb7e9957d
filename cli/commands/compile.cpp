#include "cli/choices.hpp"
#include "cli/compilation.hpp"
#include "cli/loading.hpp"
#include "cli/render/diagnostics.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "targets/lowering.hpp"

namespace dshc::cli {
namespace {

class Compilation {
 public:
  explicit Compilation(const Options& options) : options_(options) {}

  int run() {
    try {
      require_apart(options_.operands.front());
      compile();
      std::optional<StagedFile> artifact;
      const bool ok = !reaches(compiled_.findings, options_.fatal());
      print_findings(ok);
      if (ok) artifact.emplace(options_.output.value_or("-"), std::move(compiled_.lowered.artifact));
      // Both files are staged before either replaces an earlier one.
      std::optional<StagedFile> report;
      if (options_.report) report.emplace(*options_.report, report_text(ok, ""));
      if (artifact) artifact->commit();
      if (report) report->commit();
      exit_at_once(ok ? kFine : kNo);
    } catch (const Failure& failure) {
      print_failure(failure);
      write_failed_report(failure);
      return kCannotAnswer;
    }
  }

 private:
  void require_apart(const std::string& input) {
    for (const auto& output : {options_.output, options_.report}) {
      if (!output || !same_file(*output, input)) continue;
      report_is_safe_ = false;
      throw Failure(sformat("writing `{}` would overwrite the policy", *output), "choose another file");
    }
    if (options_.output && options_.report && same_file(*options_.output, *options_.report)) {
      report_is_safe_ = false;
      throw Failure("`-o` and `--report` name the same file", "choose two files");
    }
  }

  void compile() {
    require_fitting_options(options_);
    require_replaceable(options_);
    loaded_ = load(options_.operands.front());
    const Policy& policy = *loaded_.policy;
    for (const std::string& file : files_of(policy)) require_apart(file);
    compiled_.findings = loaded_.errors;
    if (!compiled_.findings.empty()) return;
    compile_policy(policy, options_, current_process(), compiled_);
  }

  void print_findings(bool ok) const {
    print_compile_findings(*loaded_.policy, compiled_.findings, options_);
    if (ok && compiled_.slow_start && !options_.quiet)
      print("dshc: " + *compiled_.slow_start + "\n", Stream::kErr);
    if (ok && compiled_.machine_bound && !options_.quiet) {
      print(sformat("dshc: this artifact is right only for {} as it is now\n",
                    options_.root ? sformat("the file system in `{}`", printable(*options_.root))
                                  : "this machine's file system"),
            Stream::kErr);
    }
  }

  [[nodiscard]] std::string report_text(bool ok, const std::string& failure) const {
    std::vector<Json> diagnostics;
    for (const Diagnostic& finding : compiled_.findings) {
      if (code_named(finding.code).family != Code::Family::kGap)
        diagnostics.push_back(render_json(*loaded_.policy, finding));
    }
    Json report =
        Json::object({{"format", "dshc.report/1"},
                      {"target", fold_case(options_.targets.front())},
                      {"mode", compiled_.mode_name},
                      {"ok", ok},
                      {"rules", compiled_.verdicts},
                      {"gaps", json_gaps(compiled_.lowered)},
                      {"accepted", loaded_.policy ? json_acceptances(*loaded_.policy) : std::vector<Json>{}},
                      {"diagnostics", diagnostics}});
    if (!failure.empty()) report.set("error", failure);
    return report.document();
  }

  /// An earlier report left in place would pass for this run's.
  void write_failed_report(const Failure& cause) const {
    if (!options_.report || !report_is_safe_) return;
    try {
      StagedFile(*options_.report, report_text(false, cause.what())).commit();
    } catch (const Failure& failure) {
      if (std::string_view(failure.what()) != cause.what()) print_failure(failure);
    }
  }

  const Options& options_;
  Loaded loaded_;
  Compiled compiled_;
  bool report_is_safe_ = true;
};

}  // namespace

int compile_command(const Options& options) { return Compilation(options).run(); }

}  // namespace dshc::cli
