#include "cli/render/check_report.hpp"

#include "cli/render/annotations.hpp"
#include "cli/render/diagnostics.hpp"
#include "compiler/policy/credentials.hpp"
#include "compiler/reporting/json_findings.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::cli {
namespace {

using driver::CheckedPolicy, driver::CheckResult;

/// The entries of one kind: the policies that were checked, or the failures.
template <typename Kind>
std::vector<const Kind*> entries_of(const CheckResult& result) {
  std::vector<const Kind*> found;
  for (const auto& entry : result.entries) {
    if (const Kind* each = std::get_if<Kind>(&entry)) found.push_back(each);
  }
  return found;
}

std::vector<std::string> failure_messages(const CheckResult& result) {
  std::vector<std::string> messages;
  for (const Failure* failure : entries_of<Failure>(result)) messages.push_back(failure->message());
  return messages;
}

std::string check_as_sarif(const Host& host, const CheckResult& result) {
  Sarif sarif(host);
  for (const CheckedPolicy* checked : entries_of<CheckedPolicy>(result)) {
    for (const Diagnostic& finding : checked->findings) sarif.add(*checked->policy, finding);
  }
  return sarif.document(failure_messages(result));
}

std::string check_as_json(const CheckResult& result) {
  std::vector<Json> diagnostics;
  std::vector<Json> accepted;
  for (const CheckedPolicy* checked : entries_of<CheckedPolicy>(result)) {
    for (const Diagnostic& finding : checked->findings)
      diagnostics.push_back(json_diagnostic(*checked->policy, finding));
    if (checked->resolved)
      std::ranges::move(json_acceptances(*checked->policy), std::back_inserter(accepted));
    for (const driver::ProjectAcceptance& entry : checked->accepted) {
      accepted.push_back(json_place(entry.span)
                             .set("code", name_of(entry.code))
                             .set("targets", std::vector<std::string>{})
                             .set("because", redacted(*checked->policy, entry.reason)));
    }
  }
  return Json::object({{"format", "dshc.check/1"},
                       {"ok", result.status == driver::Status::kYes},
                       {"diagnostics", diagnostics},
                       {"accepted", accepted},
                       {"unchecked", failure_messages(result)}})
      .document();
}

/// With `-q`, only the findings that fail the check are shown.
bool is_shown(const Diagnostic& finding, const driver::Choices& choices) {
  return !choices.quiet || finding.severity >= choices.fatal();
}

std::string check_as_github(const Host& host, const CheckResult& result, const driver::Choices& choices) {
  std::string text;
  for (const auto& entry : result.entries) {
    if (const auto* failure = std::get_if<Failure>(&entry)) {
      text += render_github(*failure);
      continue;
    }
    const auto& checked = std::get<CheckedPolicy>(entry);
    for (const Diagnostic& finding : checked.findings)
      text += is_shown(finding, choices) ? render_github(host, *checked.policy, finding) : "";
  }
  return text;
}

std::string check_as_text(const CheckResult& result, const driver::Choices& choices, const Style& style) {
  std::string text;
  for (const CheckedPolicy* checked : entries_of<CheckedPolicy>(result)) {
    const Policy& policy = *checked->policy;
    for (const Diagnostic& finding : checked->findings)
      text += is_shown(finding, choices) ? render_text(policy, finding, style) : "";
    if (!checked->resolved || choices.quiet) continue;
    const auto add = [&](const Span& span, Code code, const std::string& reason) {
      text +=
          sformat("{}: accepted[{}]: {}\n", locate(span), name_of(code), printable(redacted(policy, reason)));
    };
    for (const Acceptance& acceptance : policy.acceptances)
      add(acceptance.rule.span, acceptance.code, acceptance.reason);
    for (const driver::ProjectAcceptance& entry : checked->accepted)
      add(entry.span, entry.code, entry.reason);
  }
  return text;
}

/// "" if no policy was checked, so that a run of nothing does not end with "0 errors".
std::string totals(const CheckResult& result) {
  const std::vector<const CheckedPolicy*> policies = entries_of<CheckedPolicy>(result);
  if (policies.empty()) return "";
  std::map<Severity, std::size_t> counts;
  for (const CheckedPolicy* checked : policies) {
    for (const Diagnostic& finding : checked->findings) ++counts[finding.severity];
  }
  const bool has_settings = std::ranges::any_of(
      policies, [](const CheckedPolicy* checked) { return checked->policy->imported.has_value(); });
  return sformat("checked {}: {}, {}\n",
                 has_settings ? counted(policies.size(), "file", "files")
                              : counted(policies.size(), "policy", "policies"),
                 counted(counts[Severity::kError], "error", "errors"),
                 counted(counts[Severity::kWarning], "warning", "warnings"));
}

}  // namespace

void print_check_report(const CheckResult& result, const driver::Choices& choices, std::string_view format,
                        const Host& host) {
  for (const Failure* failure : entries_of<Failure>(result)) print_failure(*failure);
  if (format == "sarif") return print(check_as_sarif(host, result));
  if (format == "json") return print(check_as_json(result));
  print(format == "github" ? check_as_github(host, result, choices)
                           : check_as_text(result, choices, Style(host, Stream::kOut)));
  if (choices.quiet) return;
  if (result.importable)
    print(sformat("dshc: to start a policy from these settings: dshc import {} >policy.dsh\n",
                  printable(shell_word(*result.importable))),
          Stream::kErr);
  print(totals(result), Stream::kErr);
}

}  // namespace dshc::cli
