#include "cli/render/learn_report.hpp"

#include "cli/render/diff_report.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::cli {
namespace {

using Cause = runtime::Ending::Cause;

std::string withheld_lines(const std::string& heading, const driver::Sample<driver::Withheld>& list) {
  constexpr std::size_t kMostShown = 12;
  if (list.count == 0) return "";
  std::string text = heading + "\n";
  for (std::size_t i = 0; i < std::min(list.count, kMostShown); ++i) {
    const auto& [access, reason] = list.first[i];
    text += printable(sformat("  {} {}: {}", name_of(access.axis), access.subject, reason)) + "\n";
  }
  if (list.count > kMostShown)
    text += sformat("  and {} more; see `--format json`\n", list.count - kMostShown);
  return text;
}

std::string failure_in(const runtime::Ending& ending) {
  constexpr int kFirstOfSignals = 128;
  if (ending.cause == Cause::kNotExecuted) return "the command could not be started";
  if (ending.cause == Cause::kExit) return sformat("the command failed with status {}", ending.status);
  return sformat("the command was killed by signal {}", ending.status - kFirstOfSignals);
}

std::string outcome_of(const driver::LearnResult& result) {
  const std::string& file = result.before.policy->source().name();
  const std::string name = sformat("`{}`", file);
  const std::string rules = counted(result.rules.size(), "rule", "rules");
  if (result.status != driver::Status::kYes) {
    const std::string next =
        result.rules.empty() ? ", and no rule was found that it lacks"
                             : sformat("; if the diff is right so far, pipe it to `patch {}` and learn again",
                                       shell_word(file));
    return sformat("{}, so {} is unchanged{}", failure_in(result.ending), name, next);
  }
  if (result.is_written) return sformat("added {} to {}", rules, name);
  if (!result.rules.empty()) return sformat("`--write` would add {} to {}", rules, name);
  const bool has_tried_more = result.leftovers.forbidden.count + result.leftovers.left_out.count != 0;
  return sformat("nothing to learn: the command was seen to touch nothing {}beyond {}, which is unchanged",
                 has_tried_more ? "else " : "", name);
}

Json json_access(const driver::Access& access) {
  return Json::object({{"axis", name_of(access.axis)}, {"subject", access.subject}});
}

Json json_withheld(const driver::Sample<driver::Withheld>& list) {
  std::vector<Json> accesses;
  accesses.reserve(list.first.size());
  for (const auto& [access, reason] : list.first)
    accesses.push_back(json_access(access).set("reason", reason));
  return Json::object({{"count", list.count}, {"accesses", accesses}});
}

Json json_rule(const driver::LearnedRule& rule) {
  std::vector<Json> accesses;
  std::ranges::transform(rule.accesses.first, std::back_inserter(accesses), json_access);
  Json json =
      Json::object({{"rule", rule.statement}, {"count", rule.accesses.count}, {"accesses", accesses}});
  if (!rule.created.empty()) json.set("create", "create " + rule.created);
  if (!rule.caveat.empty()) json.set("caveat", rule.caveat);
  return json;
}

}  // namespace

std::string learned_patch(const driver::LearnResult& result, bool is_for_terminal, const Style& style) {
  if (!is_for_terminal) return result.unified_diff;
  std::string text;
  for (const std::string& line :
       split(replaced(replaced(result.unified_diff, "\r\n", "\n"), "\t", " "), '\n')) {
    if (!line.empty())
      text += (line.starts_with('+') ? style(Style::kGreen, printable(line)) : printable(line)) + "\n";
  }
  return text;
}

std::string learned_gains(const driver::LearnResult& result, const Style& style) {
  if (result.rules.empty()) return "";
  return "\n" + diff_report(*result.before.policy, *result.after.policy, result.difference, "text", style) +
         "\n";
}

std::string learn_remarks(const driver::LearnResult& result, const Style& style) {
  std::string text;
  text += withheld_lines(style(Style::kYellow, "dshc: warning:") +
                             " the command tried these, which were refused and get no rule:",
                         result.leftovers.forbidden);
  text +=
      withheld_lines("dshc: these get no rule; many programs do without them:", result.leftovers.left_out);
  std::vector<std::string> lines;
  if (!result.unopened.empty()) {
    lines.push_back(
        sformat("refused to connect to {}, so another round may be needed; to open hosts, learn at a "
                "terminal or add `--yes`",
                listed(result.unopened, "and", 5)));
  }
  if (!result.doubts.empty()) lines.push_back("another round may be needed: " + join(result.doubts, "; "));
  if (const auto& modes = result.leftovers.wider_modes; !modes.empty())
    lines.push_back(sformat("some of this is allowed already under `--mode` {}",
                            listed({modes.begin(), modes.end()}, "or")));
  if (std::ranges::any_of(result.rules, [](const driver::LearnedRule& rule) { return !rule.caveat.empty(); }))
    lines.emplace_back(
        "the command may still fail under `run`, for the reason in a rule's comment; if so, give it a "
        "directory of its own");
  lines.push_back(outcome_of(result));
  for (const std::string& line : lines) text += "dshc: " + printable(line) + "\n";
  return text;
}

Json json_learn_report(const driver::LearnResult& result) {
  std::vector<Json> rules;
  std::ranges::transform(result.rules, std::back_inserter(rules), json_rule);
  return Json::object({{"format", "dshc.learn/1"},
                       {"policy", result.before.policy->source().name()},
                       {"status", static_cast<std::size_t>(result.ending.status)},
                       {"written", result.is_written},
                       {"rules", rules},
                       {"patch", result.unified_diff},
                       {"diff", json_diff(*result.before.policy, *result.after.policy, result.difference)},
                       {"forbidden", json_withheld(result.leftovers.forbidden)},
                       {"left_out", json_withheld(result.leftovers.left_out)},
                       {"unopened", result.unopened},
                       {"doubts", result.doubts}});
}

}  // namespace dshc::cli
