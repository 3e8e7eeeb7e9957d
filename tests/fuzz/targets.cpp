#include "tests/fuzz/targets.hpp"

#include "cli/lsp/framing.hpp"
#include "compiler/checks/check.hpp"
#include "compiler/import/import.hpp"
#include "compiler/import/sbpl/profile.hpp"
#include "compiler/items/endpoint.hpp"
#include "compiler/items/glob.hpp"
#include "compiler/resolve/load.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/limits.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "grammar/syntax/formatter.hpp"
#include "grammar/syntax/parser.hpp"
#include "targets/common/extended_regex.hpp"
#include "targets/lowering.hpp"
#include "targets/probes/verdict.hpp"
#include "tests/fuzz/promises.hpp"

namespace fuzz {
namespace {

using namespace dshc;

void lower_and_read_back(const Policy& policy, const dshc::Target& target) {
  const EffectivePolicy effective(std::make_shared<const BoundPolicy>(policy, target.system(), Values{}),
                                  policy.default_mode);
  Diagnostics findings;
  try {
    const Lowered lowered = lower(target, {effective, nullptr, target.formats.front()}, findings);
    std::map<std::string, std::string> values;
    for (const auto& parameter : policy.parameters) values[parameter.first] = "/" + parameter.first;
    if (lowered.complete && target.id == TargetId::kSeatbelt)
      sbpl::read_profile(Source("profile", lowered.artifact), values);
  } catch (const Failure&) {
    // Some targets need values.
  }
  check_diagnostics(findings);
}

void fuzz_policy(const std::string& bytes) {
  const Source source("policy", bytes);
  Diagnostics findings;
  const auto statements = parse(source, findings);
  check_diagnostics(findings);
  if (!findings.empty()) return;
  const Source tidy("policy", formatted(source, statements));
  promise(formatted(tidy, parse(tidy, findings)) == tidy.text(), "formatting twice changes nothing more");

  const Policy policy = load_policy({"policy", bytes}, nullptr, findings);
  if (findings.empty()) {
    check_policy(policy, {}, findings);
    lower_and_read_back(policy, dshc::targets()[bytes.size() % dshc::targets().size()]);
  }
  check_diagnostics(findings);
}

/// A pattern on each line.
void fuzz_pattern(const std::string& bytes) {
  std::vector<Set> sets;
  try {
    for (const std::string& text : split(bytes, '\n')) {
      if (text.size() > limits::kPatternBytes || printable(text) != text || sets.size() > 16) return;
      const Folding folding = bytes.size() % 2 == 0 ? Folding::kNone : Folding::kCaseAndForm;
      for (const PathPattern& path : parse_path_pattern(text, bytes.size() % 3 == 0))
        sets.emplace_back(Pattern("", path.segments, Reach::kBeneath, folding));
      if (text.find('/') == std::string::npos) parse_name_pattern(text);
    }
    // This replays its witness through the plain matcher.
    const Set rest = Set::of({sets.begin() + 1, sets.end()});
    promise(overlap(sets[0], rest) || !is_subset(sets[0], rest) || is_empty(sets[0]),
            "a subject is in a set or out of it");
  } catch (const BadItem& bad) {
    promise(!bad.message().empty() && !bad.help().empty(), "a refusal has a cause and a remedy");
  } catch (const OutOfBudget&) {
    // That is an answer too.
  }
}

/// A `secret value` pattern, and its translation for grep.
void fuzz_regex(const std::string& bytes) {
  const CredentialPattern pattern(bytes);
  if (pattern.error()) return;
  static_cast<void>(pattern.find_in(bytes));
  const auto translated = extended_regex(bytes);
  promise(!translated || translated->text.find('\n') == std::string::npos, "grep gets a single pattern");
}

void fuzz_endpoint(const std::string& bytes) {
  Set set;
  try {
    set = parse_endpoint(bytes);
    promise(set.contains(endpoint_subject(bytes)), "a rule covers the connection that it spells");
  } catch (const BadItem& bad) {
    promise(!bad.message().empty() && !bad.help().empty(), "a refusal has a cause and a remedy");
  }
  for (const Set& member : set.members()) {
    promise(is_subset(member, any_endpoint()) && !host_of(member.pattern()).empty(),
            "an endpoint is traffic to a host");
    if (!member.pattern().is_literal()) continue;
    const std::string& subject = member.pattern().base();
    promise(endpoint_subject(spell_endpoint(subject)) == subject, "a connection reads as it is written");
  }
}

void import_as(import::Tool tool, const std::string& bytes) {
  Diagnostics errors;
  const Policy policy = import::load({"settings", bytes}, tool, errors);
  check_diagnostics(errors);
  check_diagnostics(policy.imported.value().findings);
  Diagnostics findings;
  if (errors.empty()) check_policy(policy, {}, findings);
  check_diagnostics(findings);
  promise(std::ranges::count(errors, Code::kSyntaxError, &Diagnostic::code) == 0,
          "a file's text stays text in the policy");
}

void fuzz_sbpl(const std::string& bytes) { import_as(import::Tool::kSbpl, bytes); }

/// The tool's name on the first line, then its file.
void fuzz_settings(const std::string& bytes) {
  using import::Tool;
  for (const Tool tool : {Tool::kSrt, Tool::kClaude, Tool::kCodex, Tool::kCodexRules, Tool::kOpencode,
                          Tool::kGemini, Tool::kGeminiPolicy, Tool::kCursor, Tool::kHarness}) {
    const std::string heading = sformat("{}\n", info_of(tool).name);
    if (bytes.starts_with(heading)) import_as(tool, bytes.substr(heading.size()));
  }
}

void fuzz_lsp(const std::string& bytes) {
  std::string message = lsp::framed(bytes);
  promise(lsp::take_message(message) == bytes && message.empty(), "a framed message reads back");
  take_both_ways(bytes, [](std::string& input, std::size_t /*taken*/) { return lsp::take_message(input); });
}

void fuzz_report(const std::string& bytes) {
  constexpr std::size_t kPlanned = 3;
  const probes::Report report = probes::read_report(bytes, "N", kPlanned, 0);
  promise(report.results.size() == kPlanned, "each probe has a place");
  if (!report.faults.empty()) return;
  promise(bytes.find("N end") != std::string::npos, "a trusted report has an end");
  for (std::size_t index = 0; index < kPlanned; ++index) {
    const std::string said = sformat("{} {}", index, report.results[index].value() ? 1 : 0);
    promise(bytes.find(said) != std::string::npos, "a trusted result was reported");
  }
}

}  // namespace

Targets targets() {
  Targets all{{"policy", fuzz_policy}, {"pattern", fuzz_pattern},   {"endpoint", fuzz_endpoint},
              {"sbpl", fuzz_sbpl},     {"settings", fuzz_settings}, {"lsp", fuzz_lsp},
              {"report", fuzz_report}, {"regex", fuzz_regex}};
  all.merge(proxy_targets());
  all.merge(machine_targets());
  return all;
}

}  // namespace fuzz
