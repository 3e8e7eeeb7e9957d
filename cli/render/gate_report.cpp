#include "cli/render/gate_report.hpp"

#include "cli/render/diff_report.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::cli {
namespace {

using driver::GateResult, driver::Judgement, driver::Status;

/// Whether to print the report of `diff`. That starts with the relation, which would mislead if the gate's
/// verdict is another, such as "may be wider".
bool has_diff(const Judgement& judgement) {
  return judgement.after && verdict_of(judgement) == name_of(judgement.comparison.difference.relation());
}

std::string diff_of(const Judgement& judgement, std::string_view format, const Style& style) {
  return diff_report(*judgement.before->policy, *judgement.after->policy, judgement.comparison.difference,
                     format, style);
}

std::string gate_as_text(const GateResult& result, const Style& style) {
  std::string text;
  for (const Judgement& judgement : result.judgements) {
    text += style(Style::kBold, printable(judgement.path) + ": ");
    text += has_diff(judgement) ? diff_of(judgement, "text", style)
                                : style(Style::kBold, verdict_of(judgement)) + "\n";
    for (const std::string& reason : reasons_of(judgement)) text += sformat("  ! {}\n", printable(reason));
    text += "\n";
  }
  return text + conclusion_of(result) + "\n";
}

std::string gate_as_markdown(const GateResult& result, const Style& style) {
  std::string text;
  for (const Judgement& judgement : result.judgements) {
    text += sformat("## {}\n\n", markdown_code(judgement.path));
    text += has_diff(judgement) ? diff_of(judgement, "markdown", style)
                                : sformat("### Sandbox policy: {}\n", verdict_of(judgement));
    const std::vector<std::string> reasons = reasons_of(judgement);
    if (!reasons.empty()) text += has_diff(judgement) ? "\n**Also to review**\n\n" : "\n";
    for (std::string reason : reasons) {
      std::erase(reason, '`');
      text += sformat("- {}\n", markdown_code(reason));
    }
    text += "\n";
  }
  return text + conclusion_of(result) + "\n";
}

std::string gate_as_json(const GateResult& result) {
  std::vector<Json> files;
  files.reserve(result.judgements.size());
  for (const Judgement& judgement : result.judgements) {
    files.push_back(Json::object(
        {{"path", judgement.path},
         {"verdict", verdict_of(judgement)},
         {"ok", judgement.status() == Status::kYes},
         {"reasons", reasons_of(judgement)},
         {"diff", judgement.is_compared() ? json_diff(*judgement.before->policy, *judgement.after->policy,
                                                      judgement.comparison.difference)
                                          : Json()}}));
  }
  return Json::object({{"format", "dshc.gate/1"},
                       {"ok", result.status == Status::kYes},
                       {"base", result.base},
                       {"policies", result.policies},
                       {"outputs", result.outputs},
                       {"files", files}})
      .document();
}

}  // namespace

std::string_view verdict_of(const Judgement& judgement) {
  if (judgement.failure) return "not compared";
  if (judgement.is_new) return "new";
  const bool is_unproved = judgement.comparison.fails() && judgement.comparison.difference.gained.empty();
  return is_unproved ? "may be wider" : name_of(judgement.comparison.difference.relation());
}

std::vector<std::string> reasons_of(const Judgement& judgement) {
  if (judgement.failure) return {*judgement.failure};
  if (judgement.is_new) return {"all that it allows is new"};
  return judgement.comparison.objections;
}

std::string conclusion_of(const GateResult& result) {
  constexpr std::size_t kShortName = 12;
  const char* outcome = result.status == Status::kYes  ? "nothing is wider"
                        : result.status == Status::kNo ? "this change needs a review"
                                                       : "something could not be compared";
  return sformat("Compared {} and {} with {}: {}.", counted(result.policies, "policy", "policies"),
                 counted(result.outputs, "output", "outputs"), result.base.substr(0, kShortName), outcome);
}

std::string gate_report(const GateResult& result, std::string_view format, const Style& style) {
  if (format == "json") return gate_as_json(result);
  return format == "text" ? gate_as_text(result, style) : gate_as_markdown(result, style);
}

}  // namespace dshc::cli
