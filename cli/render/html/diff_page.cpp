#include "cli/render/html/diff_page.hpp"

#include "cli/render/changes.hpp"
#include "cli/render/diff_report.hpp"
#include "cli/render/gate_report.hpp"
#include "cli/render/html/excerpts.hpp"
#include "cli/render/html/page.hpp"
#include "grammar/support/text.hpp"

namespace dshc::cli {
namespace {

constexpr std::string_view kDiffBody =
#include "embedded/cli/render/html/diff_page.html.inc"
    ;
constexpr std::string_view kDiffStyle =
#include "embedded/cli/render/html/diff_page.css.inc"
    ;
constexpr std::string_view kDiffScript =
#include "embedded/cli/render/html/diff_page.js.inc"
    ;

/// The options that have narrowed the comparison. The page names them, since its reader has not seen the
/// command line.
std::string scope_of(const driver::Choices& choices) {
  std::vector<std::string> options;
  if (choices.mode) options.push_back("--mode " + *choices.mode);
  if (choices.os) options.push_back("--os " + name_of(*choices.os));
  for (const auto& [name, value] : choices.values) options.push_back(sformat("-D {}=…", name));
  return join(options, " ");
}

class DiffData {
 public:
  using Ref = PageData::Ref;

  DiffData(std::vector<const Policy*> policies, const driver::Choices& choices)
      : scope_(scope_of(choices)), data_(std::move(policies)), excerpts_(data_) {}

  std::string json(const driver::DiffResult& result) {
    const Policy& after = *result.after.policy;
    const Difference& difference = result.difference.value();
    const Ref file = data_.object(
        {{"name", sformat("{} → {}", result.before.policy->source().name(), after.source().name())},
         {"verdict", name_of(difference.relation())},
         {"passes", result.status == driver::Status::kYes},
         {"findings", excerpts_.of_findings(after, result.ceiling_findings)},
         {"changes", changes(difference)}});
    const char* excess = result.ceiling_findings.empty() ? "" : "; the new one exceeds its ceiling";
    return json(result.status, summary_of(difference) + excess, {file});
  }

  /// The files that fail come first.
  std::string json(const driver::GateResult& result) {
    std::vector<Ref> files;
    for (const bool passes : {false, true}) {
      for (const driver::Judgement& judgement : result.judgements) {
        if ((judgement.status() == driver::Status::kYes) != passes) continue;
        files.push_back(data_.object(
            {{"name", judgement.path},
             {"verdict", verdict_of(judgement)},
             {"passes", passes},
             {"reasons", data_.list(reasons_of(judgement))},
             {"changes", judgement.is_compared() ? std::optional(changes(judgement.comparison.difference))
                                                 : std::nullopt}}));
      }
    }
    return json(result.status, conclusion_of(result), files);
  }

 private:
  std::string json(driver::Status status, std::string_view conclusion, const std::vector<Ref>& files) {
    return data_.json(data_.object({{"passes", status == driver::Status::kYes},
                                    {"isIncomplete", status == driver::Status::kCannotAnswer},
                                    {"conclusion", conclusion},
                                    {"scope", scope_},
                                    {"files", data_.list(files)}}));
  }

  Ref changes(const Difference& difference) {
    return data_.object({{"gained", rows(difference.gained, true)},
                         {"lost", rows(difference.lost, false)},
                         {"truncated", difference.truncated},
                         {"others", sources(uncompared_statements(difference))}});
  }

  Ref rows(const std::vector<Change>& changes, bool gained) {
    return data_.list(rows_of(changes), [&](const ChangeRow& row) {
      return data_.object({{"example", row.witness},
                           {"axes", data_.list(row.axes)},
                           {"modes", data_.list(row.modes)},
                           {"systems", data_.list(row.systems)},
                           {"causes", sources(causes_of(row.allowing, row.forbidding, gained))}});
    });
  }

  Ref sources(const Causes& causes) {
    return data_.list(causes, [&](const Cause& cause) {
      return data_.object({{"side", cause.side}, {"source", excerpts_.of(cause.span)}});
    });
  }

  std::string scope_;
  PageData data_;
  Excerpts excerpts_;
};

std::string change_page(std::string data, std::string fallback) {
  return html_of({.title = "Sandbox policy: what changes",
                  .body = kDiffBody,
                  .style = kDiffStyle,
                  .scripts = {kDiffScript},
                  .data = std::move(data),
                  .fallback = std::move(fallback)});
}

}  // namespace

std::string diff_page(const driver::DiffResult& result, const driver::Choices& choices) {
  const Policy& before = *result.before.policy;
  const Policy& after = *result.after.policy;
  return change_page(DiffData({&before, &after}, choices).json(result),
                     (result.ceiling_findings.empty() ? "" : "The new policy exceeds its ceiling.\n\n") +
                         diff_report(before, after, result.difference.value(), "text", Style()));
}

std::string diff_page(const driver::GateResult& result, const driver::Choices& choices) {
  return change_page(DiffData(result.compared_policies(), choices).json(result),
                     gate_report(result, "text", Style()));
}

}  // namespace dshc::cli
