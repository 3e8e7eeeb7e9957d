#include "cli/render/html/verdict_table.hpp"

#include <utility>

#include "grammar/support/text.hpp"

namespace dshc::cli {
namespace {

/// One target's column.
class VerdictColumn {
 public:
  using Ref = PageData::Ref;

  VerdictColumn(const driver::Enforcement& enforcement, std::size_t mode, PageData& data)
      : enforcement_(enforcement),
        target_(target_of(enforcement.target)),
        mode_(mode),
        gaps_(gaps_by_rule(enforcement.lowered)),
        data_(data) {}

  /// The target, and its gaps and refusal for the policy as a whole.
  [[nodiscard]] Ref heading() const {
    const std::vector<Gap>& gaps = enforcement_.lowered.merged;
    const bool must_loosen = std::ranges::any_of(
        gaps, [](const Gap& gap) { return gap.verdict() == Verdict::kWider && !gap.accepted; });
    const std::optional<Diagnostic>& refusal = enforcement_.refusal;
    return data_.object(
        {{"name", target_.name()},
         {"system", name_of(target_.system())},
         {"evidence", target_.evidence},
         {"refusal", refusal       ? refusal->message
                     : must_loosen ? "a rule would have to be loosened, and the policy does not accept that"
                                   : ""},
         {"gaps", data_.list(gaps, [&](const Gap& gap) { return described(gap, 0); })}});
  }

  /// Without a verdict if the rule is not for the target's system, or the target has refused the policy.
  Ref cell(const Rule& rule) {
    const bool is_for_other_system = enforcement_.refusal && enforcement_.refusal->code == Code::kWrongSystem;
    if (is_for_other_system || !rule.scope.has(target_.system(), mode_)) return data_.object({});
    if (enforcement_.refusal) return data_.object({{"isRefused", true}});
    const std::vector<const Gap*>& gaps = gaps_[rule.span];
    const auto known = cells_.find(gaps);
    return known != cells_.end() ? known->second : cells_.emplace(gaps, cell_with(gaps)).first->second;
  }

 private:
  [[nodiscard]] Ref cell_with(const std::vector<const Gap*>& gaps) const {
    std::map<std::pair<Code, bool>, std::vector<const Gap*>> alike;
    Verdict worst = Verdict::kExact;
    for (const Gap* gap : gaps) {
      alike[{gap->code, gap->accepted}].push_back(gap);
      worst = std::max(worst, gap->verdict());
    }
    const Ref list = data_.list(
        alike, [&](const auto& each) { return described(*each.second.front(), each.second.size() - 1); });
    return data_.object({{"verdict", name_of(worst)}, {"gaps", list}});
  }

  /// `others` is the number of further gaps of the same code that `gap` stands for.
  [[nodiscard]] Ref described(const Gap& gap, std::size_t others) const {
    const CodeInfo& info = info_of(gap.code);
    const Ref kind = data_.object({{"code", info.name},
                                   {"verdict", name_of(info.verdict)},
                                   {"summary", info.summary},
                                   {"explanation", info.explanation}});
    return data_.object(
        {{"kind", kind},
         {"accepted", gap.accepted},
         {"message", others == 0 ? gap.message : sformat("{} (and {} more)", gap.message, others)}});
  }

  const driver::Enforcement& enforcement_;
  const Target& target_;
  std::size_t mode_;
  std::map<Span, std::vector<const Gap*>> gaps_;
  /// The cells that have been stored, by their gaps, since most rules have the same gaps as many others.
  std::map<std::vector<const Gap*>, Ref> cells_;
  PageData& data_;
};

/// One rule for each statement that holds in `mode`. The user's own come first.
std::vector<const Rule*> statements_in(const Policy& policy, std::size_t mode) {
  std::vector<const Rule*> rules;
  Span previous;
  for (const Rule& rule : policy.rules) {
    const auto holds = [&](Os os) { return policy.holds_on(os) && rule.scope.has(os, mode); };
    if (std::ranges::any_of(kSystems, holds) && std::exchange(previous, rule.span) != rule.span)
      rules.push_back(&rule);
  }
  std::ranges::stable_sort(rules, {}, [](const Rule* rule) { return rule->span.standard(); });
  return rules;
}

/// Without its comments, and with one space for each run of blanks outside strings.
std::string on_one_line(std::string_view statement) {
  std::string line;
  // The quote that will end the current string, if there is one.
  char quote = 0;
  for (std::size_t at = 0; at < statement.size(); ++at) {
    const char c = statement[at];
    if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    }
    if (quote != 0 || std::string_view("# \t\n").find(c) == std::string_view::npos) {
      line += c;
      continue;
    }
    if (c == '#') at = std::min(statement.find('\n', at), statement.size());
    if (!line.ends_with(' ')) line += ' ';
  }
  return line;
}

}  // namespace

PageData::Ref verdict_table(const driver::Review& review, std::size_t mode, PageData& data,
                            Excerpts& excerpts) {
  std::vector<VerdictColumn> columns;
  for (const driver::Enforcement& enforcement : review.modes[mode].enforcements)
    columns.emplace_back(enforcement, mode, data);
  const PageData::Ref rows = data.list(statements_in(*review.checked.policy, mode), [&](const Rule* rule) {
    return data.object(
        {{"rule", abbreviated(on_one_line(data.without_credentials(std::string(rule->span.text()))))},
         {"source", excerpts.of(rule->span)},
         {"cells", data.list(columns, [&](VerdictColumn& column) { return column.cell(*rule); })}});
  });
  return data.object(
      {{"targets", data.list(columns, [](const VerdictColumn& column) { return column.heading(); })},
       {"rows", rows}});
}

}  // namespace dshc::cli
