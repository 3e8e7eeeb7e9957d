#include "compiler/checks/analysis.hpp"

#include "compiler/policy/catalogue.hpp"
#include "compiler/semantics/acceptance.hpp"

namespace dshc {

Analysis::Analysis(std::vector<Meaning> meanings, CheckOptions options, Diagnostics& findings)
    : meanings_(std::move(meanings)), options_(std::move(options)), findings_(findings) {
  for (const Meaning& meaning : meanings_) {
    if ((options_.systems & only(meaning.os())).any() &&
        options_.mode.value_or(meaning.mode_index()) == meaning.mode_index()) {
      selected_.emplace_back(meaning);
    }
  }
  for (const Diagnostic& finding : findings) spans_[finding.code].insert(finding.span);
}

bool Analysis::reported(std::string_view code, const Span& span) const {
  const auto spans = spans_.find(code);
  if (spans == spans_.end()) return false;
  const auto first = spans->second.lower_bound({span.source, span.begin, span.begin});
  return first != spans->second.end() && first->source == span.source && first->end <= span.end;
}

void Analysis::report(Diagnostic finding, const Meaning* where) {
  if (!spans_[finding.code].insert(finding.span).second) return;
  finding.severity = code_named(finding.code).severity;
  if (where != nullptr && policy().modes.size() > 1)
    finding.message += sformat(" in mode `{}`", where->mode().name);
  if (where != nullptr && where->os() != meanings_.front().os())
    finding.message += " on " + name_of(where->os());
  findings_.push_back(std::move(finding));
}

void Analysis::report_again(Diagnostic finding) {
  const auto same = [&](const Diagnostic& other) {
    return other.code == finding.code && other.witness == finding.witness;
  };
  if (std::ranges::none_of(findings_, same)) findings_.push_back(std::move(finding));
}

std::optional<std::string> Analysis::unaccepted(std::string_view code, const Meaning& meaning,
                                                const Set& subjects, Axis axis) {
  auto witness = find_witness(subjects);
  if (!witness) return std::nullopt;
  const Accepted accepted(meaning, code, options_.targets);
  const auto touching = accepted.touching(subjects, axis);
  used_.insert(touching.begin(), touching.end());
  return touching.empty() ? witness : find_witness(accepted.remainder(subjects, axis));
}

bool Analysis::accepted(std::string_view code, const Meaning& meaning, const Set& subjects, Axis axis) {
  const Accepted accepted(meaning, code, options_.targets);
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

std::vector<Offender> offenders(Analysis& analysis, std::string_view code, const Meaning& meaning, Axis axis,
                                const Set& subjects) {
  constexpr std::size_t kMost = 10;
  std::vector<Offender> found;
  if (!meaning.confines(axis)) return found;
  Set rest = subjects & meaning.allowed(axis);
  while (found.size() < kMost) {
    auto witness = analysis.unaccepted(code, meaning, rest, axis);
    if (!witness) break;
    const Term* term = meaning.granting(axis, *witness);
    std::vector<Set> granted;
    for (const Axis granting : granting_axes(axis)) {
      for (const Term& other : meaning.allows(granting)) {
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

bool Mention::in_scope(const Meaning& meaning) const {
  return meaning.in_scope(rule->scope) && meaning.confines(rule->axis);
}

Set Mention::covers(const Meaning& meaning) const {
  std::vector<Set> sets;
  sets.reserve(items.size());
  for (const Item* item : items) sets.push_back(meaning.covered_by(*item, domain_of(rule->axis)));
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
