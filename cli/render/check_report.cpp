#include "cli/render/check_report.hpp"

#include "cli/choices.hpp"
#include "cli/render/diagnostics.hpp"
#include "compiler/policy/credentials.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::cli {
namespace {

std::string counted(std::size_t count, std::string_view one, std::string_view many) {
  return sformat("{} {}", count, count == 1 ? one : many);
}

}  // namespace

CheckReport::CheckReport(const Options& options)
    : options_(options), format_(chosen_format(options, {"text", "json", "sarif", "github"})) {}

void CheckReport::add(const Policy& policy, Diagnostics findings) {
  ++policies_;
  sort_diagnostics(policy, findings);
  for (const Diagnostic& finding : findings) {
    // A finding in the standard library is each policy's own.
    const std::string owner = finding.span.standard() ? policy.source().name() : "";
    if (!seen_.insert(owner + locate(finding.span) + finding.code + finding.message).second) continue;
    ++counts_[finding.severity];
    if (format_ == "json") diagnostics_.push_back(render_json(policy, finding));
    if (format_ == "sarif") sarif_.add(policy, finding);
    if (options_.quiet && finding.severity < options_.fatal()) continue;
    text_ += format_ == "github" ? render_github(policy, finding) : render_text(policy, finding, style_);
  }
  // A policy that does not resolve has accepted nothing.
  if (!findings.empty() && code_named(findings.front().code).family == Code::Family::kReading) return;
  std::ranges::move(json_acceptances(policy), std::back_inserter(accepted_));
  for (const Acceptance& acceptance : policy.acceptances) {
    if (options_.quiet || format_ == "github") break;
    text_ += sformat("{}: accepted[{}]: {}\n", locate(acceptance.rule.span), acceptance.code,
                     printable(redacted(policy, acceptance.reason)));
  }
}

void CheckReport::fail(const Failure& failure) {
  print_failure(failure);
  failures_.emplace_back(failure.what());
  if (format_ == "github") text_ += render_github(failure);
}

int CheckReport::finish() {
  const bool failed = counts_[Severity::kError] + counts_[options_.fatal()] != 0;
  const int status = !failures_.empty() ? kCannotAnswer : failed ? kNo : kFine;
  if (format_ == "sarif") {
    print(sarif_.document(failures_));
    return status;
  }
  if (format_ == "json") {
    print(Json::object({{"format", "dshc.check/1"},
                        {"ok", status == kFine},
                        {"diagnostics", diagnostics_},
                        {"accepted", accepted_},
                        {"unchecked", failures_}})
              .document());
    return status;
  }
  print(text_);
  if (!options_.quiet && policies_ != 0) {
    print(sformat("checked {}: {}, {}\n", counted(policies_, "policy", "policies"),
                  counted(counts_[Severity::kError], "error", "errors"),
                  counted(counts_[Severity::kWarning], "warning", "warnings")),
          Stream::kErr);
  }
  return status;
}

}  // namespace dshc::cli
