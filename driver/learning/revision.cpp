#include "driver/learning/revision.hpp"

#include "compiler/policy/credentials.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::driver {
namespace {

using Lines = std::vector<std::string>;

/// The names of `mode` and of the confined modes that it can escalate to, which have to allow all that it
/// does. There are none if it is the only confined one.
Lines modes_to_widen(const Policy& policy, std::size_t mode) {
  if (std::ranges::count(policy.modes, false, &Mode::unconfined) == 1) return {};
  std::set<std::size_t> reached{mode};
  for (std::size_t round = 0; round < policy.modes.size(); ++round) {
    for (const Escalation& escalation : policy.escalations) {
      if (reached.contains(escalation.from) && !policy.modes[escalation.to].unconfined)
        reached.insert(escalation.to);
    }
  }
  Lines names;
  for (const std::size_t each : reached) names.push_back(policy.modes[each].name);
  return names;
}

Lines in_block(const std::string& heading, const Lines& lines) {
  if (lines.empty()) return {};
  Lines block{heading + " {"};
  for (const std::string& line : lines) block.push_back("  " + line);
  block.emplace_back("}");
  return block;
}

Lines lines_of(const std::vector<LearnedRule>& rules, bool for_one_system) {
  Lines lines;
  Lines created;
  for (const LearnedRule& rule : rules) {
    if (rule.is_module() || rule.is_for_one_system != for_one_system) continue;
    lines.push_back(rule.statement + (rule.caveat.empty() ? "" : "  # " + rule.caveat));
    if (!rule.created.empty()) created.push_back(rule.created);
  }
  if (!created.empty()) lines.push_back("create " + join(created, ", "));
  return lines;
}

}  // namespace

Revision::Revision(const Context& context, const Preparation& preparation, const Bans& bans,
                   const Input& input, const std::string& program)
    : context_(context), preparation_(preparation), bans_(bans), input_(input), files_(context.files()) {
  const Policy& policy = preparation.in_mode(preparation.mode()).policy();
  heading_ =
      sformat("# Learned from a run of {}.", printable(abbreviated(scrubbed(policy, name_of(program)))));
  modes_ = modes_to_widen(policy, preparation.mode());
  current_ = version_of(input.bytes);
  if (!current_->view)
    throw Failure("a file that the policy uses has changed while the command ran", "run `dshc check`");
}

std::optional<std::string> Revision::try_to_add(const std::vector<LearnedRule>& rules) {
  std::vector<LearnedRule> all = rules_;
  all.insert(all.end(), rules.begin(), rules.end());
  std::unique_ptr<Version> next;
  try {
    next = version_of(edit_for(all).bytes());
  } catch (const Failure& failure) {
    return "with a rule for it, " + failure.message();
  }
  if (auto fault = fault_of(*next)) return fault;
  rules_ = std::move(all);
  current_ = std::move(next);
  return std::nullopt;
}

std::map<std::size_t, std::string> Revision::add_each(const std::vector<LearnedRule>& rules) {
  std::map<std::size_t, std::string> faults;
  if (rules.empty() || !try_to_add(rules)) return faults;
  for (std::size_t number = 0; number < rules.size(); ++number) {
    LearnedRule rule = rules[number];
    if (!try_to_add({rule})) continue;
    rule.is_for_one_system = true;
    if (auto fault = try_to_add({rule})) faults[number] = std::move(*fault);
  }
  return faults;
}

PolicyEdit Revision::edit_for(const std::vector<LearnedRule>& rules) const {
  Additions additions;
  for (const LearnedRule& rule : rules) {
    if (rule.is_module()) additions.uses.push_back(rule.statement);
  }
  Lines& lines = additions.paragraph;
  lines = lines_of(rules, false);
  std::ranges::move(in_block("when " + name_of(launch_system(context_)), lines_of(rules, true)),
                    std::back_inserter(lines));
  if (has_other_modes()) lines = in_block("when mode " + join(modes_, ", "), lines);
  if (!lines.empty()) lines.insert(lines.begin(), heading_);
  return {input_, additions};
}

std::unique_ptr<Revision::Version> Revision::version_of(std::string bytes) const {
  auto version = std::make_unique<Version>(
      Version{PolicyLoader(context_.host).load_text({input_.name, std::move(bytes), input_.identity})});
  version->findings = version->loaded.errors;
  if (!version->findings.empty()) return version;
  const Policy& policy = *version->loaded.policy;
  const Os os = launch_system(context_);
  // A module may bring parameters of its own.
  LaunchChecks checks{values_here(policy, preparation_.checks().values.given, files_, preparation_.caller()),
                      true};
  const EffectivePolicy textual(std::make_shared<const BoundPolicy>(policy, os, checks.values.all),
                                preparation_.mode());
  version->view = view_of(as_run_enforces(textual, files_), files_, {NameFilter::kBroker});
  checks.run(policy, backends_of(os).front(), &*version->view, version->findings);
  return version;
}

std::optional<std::string> Revision::fault_of(const Version& next) const {
  for (const Diagnostic& finding : next.findings) {
    const auto count_in = [&](const Version& version) {
      return std::ranges::count(version.findings, finding.code, &Diagnostic::code);
    };
    // An old error counts too: `analysis-limit`, for one, means that the other checks were skipped.
    const bool is_new_warning =
        finding.severity == Severity::kWarning && count_in(next) > count_in(*current_);
    if (finding.severity == Severity::kError || is_new_warning)
      return sformat("a rule for it would give `{}`", name_of(finding.code));
  }
  for (const Axis axis : kAxes) {
    const Set& before = view().effective.allowed(axis);
    const Set& after = next.view->effective.allowed(axis);
    if (!is_subset(before, after)) return "a rule for it would take away what the policy allows";
    for (const Ban& ban : bans_.on(axis)) {
      if (ban.kind != Ban::Kind::kDeny && overlap(after - before, ban.subjects))
        return "a rule for it would also open what is " + ban.reason;
    }
  }
  return std::nullopt;
}

}  // namespace dshc::driver
