#include "compiler/checks/analysis.hpp"

#include "compiler/policy/catalogue.hpp"
#include "compiler/semantics/acceptance.hpp"

namespace dshc {

Analysis::Analysis(std::vector<EffectivePolicy> effective_policies, CheckOptions options,
                   Diagnostics& findings)
    : effective_policies_(std::move(effective_policies)), options_(std::move(options)), findings_(findings) {
  for (const EffectivePolicy& effective : effective_policies_) {
    if ((options_.systems & only(effective.os())).any() &&
        options_.mode.value_or(effective.mode_index()) == effective.mode_index()) {
      selected_.emplace_back(effective);
    }
  }
  for (const Diagnostic& finding : findings) spans_[finding.code].insert(finding.span);
}

const Analysis::Lists& Analysis::lists_of(const Rule& rule, const EffectivePolicy& effective) {
  if (const auto known = lists_.find({&rule, &effective}); known != lists_.end()) return known->second;
  std::vector<Set> heads;
  for (const Term& term : effective.terms_of(rule)) heads.push_back(term.head);
  return lists_[{&rule, &effective}] = {Set::of(heads), effective.excepted_by(rule)};
}

bool Analysis::reported(Code code, const Span& span) const {
  const auto spans = spans_.find(code);
  if (spans == spans_.end()) return false;
  const auto first = spans->second.lower_bound({span.source, span.begin, span.begin});
  return first != spans->second.end() && first->source == span.source && first->end <= span.end;
}

void Analysis::report(Diagnostic finding, const EffectivePolicy* where) {
  if (!spans_[finding.code].insert(finding.span).second) return;
  finding.severity = info_of(finding.code).severity;
  if (where != nullptr && policy().modes.size() > 1)
    finding.message += sformat(" in mode `{}`", where->mode().name);
  if (where != nullptr && where->os() != effective_policies_.front().os())
    finding.message += " on " + name_of(where->os());
  findings_.push_back(std::move(finding));
}

void Analysis::report_per_witness(Diagnostic finding) {
  const auto same = [&](const Diagnostic& other) {
    return other.code == finding.code && other.witness == finding.witness;
  };
  if (std::ranges::none_of(findings_, same)) findings_.push_back(std::move(finding));
}

std::optional<std::string> Analysis::unaccepted(Code code, const EffectivePolicy& effective,
                                                const Set& subjects, Axis axis) {
  auto witness = find_witness(subjects);
  if (!witness) return std::nullopt;
  const Accepted accepted(effective, code, options_.targets);
  const auto touching = accepted.touching(subjects, axis);
  used_.insert(touching.begin(), touching.end());
  return touching.empty() ? witness : find_witness(accepted.remainder(subjects, axis));
}

bool Analysis::accepted(Code code, const EffectivePolicy& effective, const Set& subjects, Axis axis) {
  const Accepted accepted(effective, code, options_.targets);
  const auto touching = accepted.touching(subjects, axis);
  used_.insert(touching.begin(), touching.end());
  return !touching.empty() && is_empty(accepted.remainder(subjects, axis));
}

void Analysis::help_by_adding(Diagnostic& finding, const std::string& line, std::string_view comment) const {
  const std::string& text = policy().source().text();
  finding.help = comment.empty() ? line : sformat("{}  # {}", line, comment);
  finding.fix = Fix{{&policy().source(), text.size(), text.size()},
                    sformat("{}{}\n", text.empty() || text.ends_with('\n') ? "" : "\n", line)};
}

std::vector<Violation> find_violations(Analysis& analysis, Code code, const EffectivePolicy& effective,
                                       Axis axis, const Set& subjects) {
  constexpr std::size_t kMost = 10;
  std::vector<Violation> found;
  if (!effective.confines(axis)) return found;
  Set rest = subjects & effective.allowed(axis);
  // Each round finds one witness, blames the statement that grants it, and removes all that this statement
  // grants from the search.
  while (found.size() < kMost) {
    auto witness = analysis.unaccepted(code, effective, rest, axis);
    if (!witness) break;
    const Term* term = effective.granting(axis, *witness);
    std::vector<Set> granted;
    for (const Axis granting : granting_axes(axis)) {
      for (const Term& other : effective.allows(granting)) {
        if (other.rule->span == term->rule->span) granted.push_back(other.set);
      }
    }
    const Set statement = Set::of(granted);
    if (!analysis.reported(code, term->rule->span))
      found.push_back({term, std::move(*witness), rest & statement});
    rest = rest - statement;
  }
  return found;
}

std::string_view participle(Axis axis) {
  constexpr std::array<std::string_view, kAxes.size()> kWords{"read",    "written",     "run",    "reached",
                                                              "reached", "listened on", "passed", "reached"};
  return kWords.at(static_cast<std::size_t>(axis));
}

Fix without_item(const Span& mention) {
  const std::string& text = mention.source->text();
  const std::size_t after = text.find_first_not_of(' ', mention.end);
  if (after != std::string::npos && text[after] == ',') {
    return {{mention.source, mention.begin, std::min(text.find_first_not_of(' ', after + 1), text.size())},
            ""};
  }
  const std::size_t before = text.find_last_not_of(' ', mention.begin - 1);
  return text[before] == ',' ? Fix{{mention.source, before, mention.end}, ""} : Fix{mention, "none"};
}

bool Mention::in_scope(const EffectivePolicy& effective) const {
  return effective.in_scope(rule->scope) && effective.confines(rule->axis);
}

Set Mention::covers(const EffectivePolicy& effective) const {
  std::vector<Set> sets;
  sets.reserve(items.size());
  for (const Item* item : items) sets.push_back(effective.covered_by(*item, domain_of(rule->axis)));
  return Set::of(sets);
}

std::vector<Mention> mentions(const std::vector<Rule>& rules, std::vector<Item> Rule::*list) {
  std::vector<Mention> found;
  for (const Rule& rule : rules) {
    if (rule.span.standard()) continue;
    for (const Item& item : rule.*list) {
      if (found.empty() || found.back().rule != &rule || found.back().span != item.mention) {
        found.push_back({&rule, item.mention, {}});
      }
      found.back().items.push_back(&item);
    }
  }
  return found;
}

}  // namespace dshc
