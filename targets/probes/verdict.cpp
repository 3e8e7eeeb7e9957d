#include "targets/probes/verdict.hpp"

#include <charconv>

#include "grammar/support/lists.hpp"
#include "grammar/support/text.hpp"

namespace dshc::probes {

Report read_report(std::string_view output, const std::string& nonce, std::size_t planned, int status) {
  Report report{std::vector<std::optional<bool>>(planned), {}};
  const auto fault = [&](const std::string& text) { add_once(report.faults, text); };
  bool ended = false;
  for (std::string& line : split(output, '\n')) {
    if (line.ends_with('\r')) line.pop_back();
    const std::vector<std::string> words = split(line, ' ');
    if (words.front() != nonce) continue;
    std::size_t index = planned;
    const bool numbered =
        words.size() == 3 && std::from_chars(words[1].data(), words[1].data() + words[1].size(), index).ptr ==
                                 words[1].data() + words[1].size();
    if (!ended && words.size() == 2 && words[1] == "end") {
      ended = true;
    } else if (!numbered || index >= planned || (words[2] != "0" && words[2] != "1")) {
      fault("the report has a malformed line");
    } else if (report.results[index]) {
      fault("the report repeats a check");
    } else {
      report.results[index] = words[2] == "1";
    }
  }
  const auto missing = static_cast<std::size_t>(std::ranges::count(report.results, std::optional<bool>()));
  if (missing == planned) fault("the probe reported no checks");
  if (missing != planned && (missing != 0 || !ended))
    fault(sformat("the report is cut short, with {} of {} checks", planned - missing, planned));
  if (status != 0) fault(sformat("the probe ended with status {}", status));
  return report;
}

Verification judge(const Plan& plan, std::optional<TargetId> target, const Report& control,
                   const Report& confined) {
  Verification result;
  result.target = target;
  result.unprobed = plan.unprobed;
  std::size_t wrong = 0;
  std::size_t vacuous = 0;
  std::set<bool> expectations;
  for (std::size_t i = 0; i < plan.probes.size(); ++i) {
    const Probe& probe = plan.probes[i];
    result.checks.push_back({probe, confined.results[i]});
    expectations.insert(probe.allowed);
    wrong += confined.results[i] == !probe.allowed ? 1U : 0U;
    // A refusal proves nothing if the action fails without a sandbox too.
    if (!probe.allowed && control.results[i] == false && vacuous++ == 0) {
      result.reasons.push_back(sformat("`{} {}` fails even unconfined", probe.action, probe.subject));
    }
  }
  for (const std::string& fault : control.faults) result.reasons.push_back("unconfined, " + fault);
  result.reasons.insert(result.reasons.end(), confined.faults.begin(), confined.faults.end());
  for (const bool allowed : {true, false}) {
    if (!expectations.contains(allowed))
      result.reasons.push_back(sformat("no probe is one that the policy {}", allowed ? "allows" : "denies"));
  }
  if (wrong != 0)
    result.reasons.insert(result.reasons.begin(), sformat("{} of the checks went against the policy", wrong));
  using Outcome = Verification::Outcome;
  result.outcome = wrong != 0               ? Outcome::kFailed
                   : result.reasons.empty() ? Outcome::kVerified
                                            : Outcome::kInconclusive;
  return result;
}

}  // namespace dshc::probes
