#include "compiler/queries/diff.hpp"

#include <algorithm>

#include "compiler/queries/acceptance_diff.hpp"
#include "compiler/queries/permission_diff.hpp"
#include "compiler/queries/side_effects.hpp"
#include "compiler/semantics/credential_uses.hpp"
#include "compiler/semantics/decision.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/lists.hpp"
#include "grammar/support/text.hpp"

namespace dshc {
namespace {

/// The greatest number of changes to list for one axis in one mode on one system.
constexpr std::size_t kMostCauses = 20;

using Role = Citation::Role;

/// Adds `span` to `spans`, unless it is there already or has no source.
void add_placed(std::vector<Span>& spans, const Span& span) {
  if (span.source != nullptr) add_once(spans, span);
}

/// One direction of a comparison: what `wide` allows and `narrow` does not.
class Widening {
 public:
  Widening(const Policy& wide, const Policy& narrow, const DiffOptions& options, bool& truncated)
      : wide_(wide), narrow_(narrow), options_(options), truncated_(truncated) {}

  /// Compares the policies on every selected system and in every layout and mode. `newer` is the later of the
  /// two policies, whose names for modes are preferred in the result.
  std::vector<Change> run(const Policy& newer) {
    for (const Os os : kSystems) {
      if (!wide_.holds_on(os) || (options_.systems & only(os)).none()) continue;
      for_each_pair(os, newer,
                    [&](const EffectivePolicy& wide, const EffectivePolicy& narrow, const std::string& name) {
                      compare(wide, narrow, name);
                      if (narrow_.holds_on(os)) compare_acceptances(wide, narrow, name);
                    });
      if (!options_.modes) compare_escalations(os);
    }
    return std::move(changes_);
  }

  /// Calls `visit` with a mode of each policy, in one layout, and the name to report for the two.
  template <typename Visit>
  void for_each_pair(Os os, const Policy& newer, const Visit& visit) const {
    const Values& old_values = options_.old_values ? *options_.old_values : options_.values;
    const bool is_gain = &newer == &wide_;
    const Values& wide_values = is_gain ? options_.values : old_values;
    const Values& narrow_values = is_gain ? old_values : options_.values;
    const bool has_one_layout =
        bind_policy(wide_, only(os), wide_values).size() == 1 && wide_values == narrow_values;
    for (const Layout layout : {Layout::kApart, Layout::kNested}) {
      if (layout == Layout::kNested && has_one_layout) break;
      const auto wide = std::make_shared<const BoundPolicy>(wide_, os, wide_values, layout);
      const auto narrow = std::make_shared<const BoundPolicy>(narrow_, os, narrow_values, layout);
      for (const auto& [modes, name] : mode_pairs(newer))
        visit(EffectivePolicy(wide, modes.first), EffectivePolicy(narrow, modes.second), name);
    }
  }

  /// Compares the rules and the acceptances of a single pair of effective policies.
  std::vector<Change> between(const EffectivePolicy& wide, const EffectivePolicy& narrow) {
    compare(wide, narrow, wide.mode().name);
    compare_acceptances(wide, narrow, wide.mode().name);
    return std::move(changes_);
  }

 private:
  /// The pairs of modes to compare, as indexes into `wide_` and `narrow_`, each with the name to report.
  [[nodiscard]] std::map<std::pair<std::size_t, std::size_t>, std::string> mode_pairs(
      const Policy& newer) const {
    std::map<std::pair<std::size_t, std::size_t>, std::string> pairs;
    const auto add = [&](const std::string& name) {
      pairs.emplace(std::pair(wide_.mode_or_default(name), narrow_.mode_or_default(name)), name);
    };
    if (options_.modes) {
      const auto [old_mode, new_mode] = *options_.modes;
      return {
          {&newer == &wide_ ? std::pair(new_mode, old_mode) : *options_.modes, newer.modes[new_mode].name}};
    }
    if (options_.mode) {
      add(*options_.mode);
      return pairs;
    }
    for (const Policy* policy : {&newer, &newer == &wide_ ? &narrow_ : &wide_}) {
      for (const Mode& mode : policy->modes) add(mode.name);
    }
    pairs.emplace(std::pair(wide_.default_mode, narrow_.default_mode), newer.modes[newer.default_mode].name);
    return pairs;
  }

  /// Adds a change, unless another layout or another statement has given the same one.
  void record(Change change) {
    const auto same = [&](const Change& c) {
      return std::tie(c.axis, c.mode, c.os, c.witness) ==
             std::tie(change.axis, change.mode, change.os, change.witness);
    };
    if (std::ranges::none_of(changes_, same)) changes_.push_back(std::move(change));
  }

  void compare_acceptances(const EffectivePolicy& wide, const EffectivePolicy& narrow,
                           const std::string& mode) {
    for (const auto& [acceptance, witness] : broader_acceptances(wide, narrow))
      record({std::string(kAcceptAxis), mode, wide.os(), witness, {acceptance->rule.span}});
  }

  /// Records one change for each cause of a difference. It finds a witness, sets aside the subjects that have
  /// the same cause, and repeats until nothing is left.
  void compare(const EffectivePolicy& wide, const EffectivePolicy& narrow, const std::string& mode) {
    const bool holds = narrow_.holds_on(wide.os());
    for (const Axis axis : kAxes) {
      if (axis == Axis::kService && wide.os() != Os::kMacos) continue;
      const Set rest = holds ? wide.allowed(axis) - narrow.allowed(axis) : wide.allowed(axis);
      std::vector<Set> explained;
      while (const auto witness = find_witness(rest - Set::of(explained))) {
        if (explained.size() == kMostCauses) {
          truncated_ = true;
          break;
        }
        Change change{name_of(axis), mode, wide.os(), wide.spell(axis, *witness)};
        explained.push_back(blame(wide, narrow, axis, *witness, change));
        record(std::move(change));
        // If the other policy is not for this system, everything allowed here is new, and one
        // example is enough.
        if (!holds) break;
      }
    }
    for (const CredentialUse& use : holds ? further_credential_uses(wide, narrow) : credential_uses(wide))
      record({"credential", mode, wide.os(), use.text, {use.item->mention}});
  }

  /// Adds to `change` the statements that allow `witness` in `wide` and those that withhold it in `narrow`.
  /// Returns the subjects that differ for the same reason, which need no change of their own.
  Set blame(const EffectivePolicy& wide, const EffectivePolicy& narrow, Axis axis, const std::string& witness,
            Change& change) const {
    if (wide.mode().name != narrow.mode().name && wide.mode_index() == wide_.default_mode &&
        narrow.mode_index() == narrow_.default_mode && wide_.modes.size() > 1) {
      add_placed(change.allowing, wide_.default_mode_span);
    }
    if (!wide.confines(axis)) add_placed(change.allowing, wide.mode().span);
    for (const Citation& citation : decide(wide, axis, witness).citations) {
      if (citation.role == Role::kDecides) add_placed(change.allowing, citation.term->item->mention);
      if (citation.role == Role::kExcepted && !citation.term->rule->allows)
        add_placed(change.allowing, citation.exception);
    }
    if (!narrow_.holds_on(wide.os())) {
      add_placed(change.forbidding, narrow_.systems_span);
      return {};
    }
    const Term* restriction = narrow.restricting(axis, witness);
    if (restriction != nullptr && restriction->rule->allows) {
      for (const Citation& citation : decide(narrow, axis, witness).citations) {
        if (citation.term->rule->allows) add_placed(change.forbidding, citation.exception);
      }
    } else if (restriction != nullptr) {
      add_placed(change.forbidding, restriction->item->mention);
    }
    if (!wide.confines(axis)) return wide.everything(axis);
    const Term* grant = wide.granting(axis, witness);
    if (axis == Axis::kExec && narrow.granting(axis, witness) != nullptr)
      grant = wide.granting(Axis::kRead, witness);
    if (restriction == nullptr)
      return wide.covered_by(*grant->item, domain_of(axis)) - wide.excepted_by(*grant->rule);
    if (restriction->rule->allows) return restriction->head & restriction->except;
    return narrow.covered_by(*restriction->item, domain_of(axis)) - narrow.excepted_by(*restriction->rule);
  }

  /// Records each escalation that a person could approve under `wide_` and not under `narrow_`.
  void compare_escalations(Os os) {
    const auto spell = [](const Policy& policy, const Escalation& escalation) {
      return sformat("{} -> {}", policy.modes[escalation.from].name, policy.modes[escalation.to].name);
    };
    if (wide_.approval_never) return;
    for (const Escalation& escalation : wide_.escalations) {
      const std::string& from = wide_.modes[escalation.from].name;
      const std::string text = spell(wide_, escalation);
      const auto same = [&](const Escalation& other) { return spell(narrow_, other) == text; };
      if (options_.mode.value_or(from) != from ||
          (!narrow_.approval_never && std::ranges::any_of(narrow_.escalations, same)))
        continue;
      changes_.push_back({"escalation", from, os, text, {escalation.span}});
      add_placed(changes_.back().forbidding, narrow_.approval_never.value_or(Span{}));
    }
  }

  const Policy& wide_;
  const Policy& narrow_;
  const DiffOptions& options_;
  bool& truncated_;
  std::vector<Change> changes_;
};

/// The statements whose effects a comparison of allowed subjects does not fully show.
std::vector<Span> side_statements(const Policy& policy) {
  std::vector<Span> spans;
  for (const SecretValue& value : policy.secret_values) spans.push_back(value.span);
  for (const Setenv& setenv : policy.setenvs) add_placed(spans, setenv.span);
  for (const Rule& create : policy.creates) spans.push_back(create.span);
  for (const Acceptance& acceptance : policy.acceptances) spans.push_back(acceptance.rule.span);
  for (const Ceiling& ceiling : policy.ceilings) spans.push_back(ceiling.span);
  for (const auto& parameter : policy.parameters) {
    if (parameter.second.from_env) spans.push_back(parameter.second.span);
  }
  // At run time a deny of addresses also stops the names that resolve to them.
  for (const Rule& rule : policy.rules) {
    if (rule.axis == Axis::kConnect && (!rule.allows || !rule.excepts.empty())) spans.push_back(rule.span);
  }
  // `expose env` also lets a variable through when its value looks like a credential, which a comparison of
  // variables' names cannot show.
  for (const Rule& expose : policy.exposes) {
    if (expose.axis == Axis::kEnv) spans.push_back(expose.span);
  }
  return spans;
}

/// The side_statements() of `policy` whose text does not occur among those of `other`.
std::vector<Span> only_in(const Policy& policy, const Policy& other) {
  std::set<std::string_view> known;
  for (const Span& span : side_statements(other)) known.insert(span.text());
  std::vector<Span> spans = side_statements(policy);
  std::erase_if(spans, [&](const Span& span) { return known.contains(span.text()); });
  return spans;
}

std::set<std::string> doubted_settings(const Policy& policy) {
  std::set<std::string> settings;
  for (const Doubt& doubt : policy.imported ? policy.imported->doubts : std::vector<Doubt>{})
    settings.insert(doubt.setting);
  return settings;
}

/// What `wider` allows and `narrower` does not. `is_gain` says that `wider` is the later of the two.
///
/// For another tool's file dshc may know only an upper and a lower bound. The upper bound of `wider` is then
/// compared with the lower bound of `narrower`. But if both files have the same settings in doubt, those mean
/// the same in both, so upper is compared with upper, and lower with lower.
std::vector<Change> bounded_excess(const Policy& wider, const Policy& narrower, bool is_gain,
                                   const DiffOptions& options, bool& truncated) {
  const auto compare = [&](const Policy& more, const Policy& less) {
    return Widening(more, less, options, truncated).run(is_gain ? more : less);
  };
  const bool has_same_doubts = doubted_settings(wider) == doubted_settings(narrower);
  std::vector<Change> changes = compare(wider, has_same_doubts ? narrower : narrower.lower_bound());
  if (changes.empty() && has_same_doubts && &wider.lower_bound() != &wider)
    changes = compare(wider.lower_bound(), narrower.lower_bound());
  return changes;
}

/// bounded_excess(), completed for other tools' files: writing is compared by Policy::for_axis() where a file
/// needs a separate policy for that, and the changes to rules on tool calls are added.
std::vector<Change> excess(const Policy& wider, const Policy& narrower, bool is_gain,
                           const DiffOptions& options, bool& truncated) {
  std::vector<Change> changes = bounded_excess(wider, narrower, is_gain, options, truncated);
  const Policy& wider_writing = wider.for_axis(Axis::kWrite);
  const Policy& narrower_writing = narrower.for_axis(Axis::kWrite);
  if (&wider_writing != &wider || &narrower_writing != &narrower) {
    const auto is_write = [](const Change& change) { return change.axis == name_of(Axis::kWrite); };
    std::erase_if(changes, is_write);
    std::ranges::copy_if(bounded_excess(wider_writing, narrower_writing, is_gain, options, truncated),
                         std::back_inserter(changes), is_write);
  }
  std::ranges::move(permission_changes(wider, narrower, options.systems, truncated),
                    std::back_inserter(changes));
  return changes;
}

}  // namespace

std::string_view name_of(Relation relation) {
  constexpr std::array<std::string_view, 4> kNames{"equivalent", "narrower", "wider", "incomparable"};
  return kNames.at(static_cast<std::size_t>(relation));
}

Relation Difference::relation() const {
  if (gained.empty()) return lost.empty() ? Relation::kEquivalent : Relation::kNarrower;
  return lost.empty() ? Relation::kWider : Relation::kIncomparable;
}

Difference diff(const Policy& before, const Policy& after, const DiffOptions& options) {
  const WorkBudget budget;
  Difference difference;
  difference.gained = excess(after, before, true, options, difference.truncated);
  difference.lost = excess(before, after, false, options, difference.truncated);
  difference.added_statements = only_in(after, before);
  for_each_counterpart(before, after, options, [&](const EffectivePolicy& old, const EffectivePolicy& now) {
    if (old.mode().unconfined || now.bound().layout() != Layout::kApart) return;
    for (const Span& item : new_inner_allows(old, now)) add_once(difference.added_statements, item);
  });
  difference.removed_statements = only_in(before, after);
  return difference;
}

std::vector<Change> gains(const Policy& before, const Policy& after, const DiffOptions& options) {
  const WorkBudget budget;
  bool truncated = false;
  return excess(after, before, true, options, truncated);
}

void for_each_counterpart(const Policy& before, const Policy& after, const DiffOptions& options,
                          const std::function<void(const EffectivePolicy&, const EffectivePolicy&)>& visit) {
  const WorkBudget budget;
  bool truncated = false;
  for (const Os os : kSystems) {
    if ((options.systems & before.systems & after.systems & only(os)).none()) continue;
    Widening(after, before, options, truncated)
        .for_each_pair(os, after,
                       [&](const EffectivePolicy& now, const EffectivePolicy& old,
                           const std::string& /*name*/) { visit(old, now); });
  }
}

Difference diff_modes(const EffectivePolicy& narrower, const EffectivePolicy& wider) {
  Difference difference;
  const DiffOptions options;
  difference.gained =
      Widening(wider.policy(), narrower.policy(), options, difference.truncated).between(wider, narrower);
  return difference;
}

}  // namespace dshc
