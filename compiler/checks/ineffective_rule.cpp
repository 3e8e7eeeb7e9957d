// The check `ineffective-rule`: an item, an exception, an `expose` or an `accept` has no effect on any system
// or in any mode.
#include "compiler/checks/analysis.hpp"
#include "compiler/policy/catalogue.hpp"

namespace dshc {
namespace {

/// Reports each mention that is in scope in at least one effective policy, and for which `has_effect` is
/// false in all of those. Skips a mention that is accepted, or already reported as `shadowed-allow`.
void report_ineffective(Analysis& analysis, const std::vector<Mention>& mentions,
                        const std::function<bool(const Mention&, const EffectivePolicy&)>& has_effect,
                        const std::string& message, const std::string& help) {
  for (const Mention& mention : mentions) {
    const EffectivePolicy* first = nullptr;
    const auto matters = [&](const EffectivePolicy& effective) {
      if (!mention.in_scope(effective)) return false;
      if (first == nullptr) first = &effective;
      return has_effect(mention, effective);
    };
    if (std::ranges::any_of(analysis.everywhere(), matters) || first == nullptr ||
        analysis.reported(Code::kShadowedAllow, mention.span) ||
        analysis.accepted(Code::kIneffectiveRule, *first, mention.covers(*first), mention.rule->axis)) {
      continue;
    }
    analysis.report({.code = Code::kIneffectiveRule,
                     .span = mention.span,
                     .message = message,
                     .help = help,
                     .fix = without_item(mention.span)});
  }
}

/// Whether `set` includes the whole directory of a parameter that has no value, as in `except "$WORKSPACE"`.
/// On a real machine that directory could lie inside any item, so such an exception may have an effect.
bool may_move_anywhere(const Set& set, const EffectivePolicy& effective) {
  return std::ranges::any_of(set.members(), [&](const Set& member) {
    if (member.kind() != Set::Kind::kPattern || !member.pattern().is_literal()) return false;
    const auto [parameter, rest] = effective.bound().split(member.pattern().base());
    return !parameter.empty() && rest.empty();
  });
}

/// Reports the exceptions that overlap none of their rule's items.
void check_exceptions(Analysis& analysis, const std::vector<Rule>& rules) {
  const auto touches = [&](const Mention& mention, const EffectivePolicy& effective) {
    const Set except = mention.covers(effective);
    if (may_move_anywhere(except, effective)) return true;
    return overlap(except, analysis.lists_of(*mention.rule, effective).items);
  };
  report_ineffective(analysis, mentions(rules, &Rule::excepts), touches,
                     "this exception is outside all of the rule's items",
                     "remove it, or write its whole path: it does not start from the item before it");
}

/// Whether an item of an `expose` statement covers anything that is, or could become, a secret.
bool exposes_something(const Mention& mention, const EffectivePolicy& effective) {
  const Set exposed = mention.covers(effective);
  const Axis axis = mention.rule->axis;
  // A variable that is passed may turn out at launch to hold a credential-shaped value.
  if (axis == Axis::kEnv && overlap(exposed, effective.allows(axis).all())) return true;
  return std::ranges::any_of(effective.policy().secrets, [&](const Rule& secret) {
    spend(5);
    return secret.axis == axis && overlap(exposed, effective.covered_by(secret));
  });
}

/// Reports the `accept` statements that have nothing to accept.
void check_acceptances(Analysis& analysis) {
  for (const Acceptance& acceptance : analysis.policy().acceptances) {
    const CodeInfo& info = info_of(acceptance.code);
    const auto in_scope = [&](const EffectivePolicy& effective) {
      return effective.in_scope(acceptance.rule.scope);
    };
    const auto effective = std::ranges::find_if(analysis.everywhere(), in_scope);
    if (acceptance.rule.span.standard() || effective == analysis.everywhere().end()) continue;
    std::string message;
    if (info.family == Family::kGap) {
      // Whether a gap arises can depend on the machine, so an unused acceptance of a gap is not reported
      // unless every target that it names is one that never has this gap.
      const auto arises = [&](TargetId target) { return info.arises_on(target); };
      if (acceptance.targets.empty() || std::ranges::any_of(acceptance.targets, arises)) continue;
      message = sformat("`{}` never arises on {}", info.name, listed(names_of(acceptance.targets), "or"));
    } else {
      // An acceptance is known to be unused only if this run could have used it. That is not so if it names
      // targets, if its check needs real files, or if only some systems or modes were selected.
      const bool needs_files = info.code == Code::kSecretPermissions || info.code == Code::kHiddenSetting ||
                               info.code == Code::kKeyInSettings;
      const bool could_be_used = acceptance.targets.empty() && !needs_files &&
                                 analysis.selected().size() == analysis.everywhere().size();
      if (!could_be_used || analysis.was_used(acceptance)) continue;
      message = sformat("there is no `{}` for this to accept", info.name);
    }
    if (info.code != Code::kIneffectiveRule && analysis.accepted(Code::kIneffectiveRule, *effective))
      continue;
    analysis.report({.code = Code::kIneffectiveRule,
                     .span = acceptance.rule.span,
                     .message = message,
                     .help = "remove it",
                     .fix = Fix{acceptance.rule.span, ""}});
  }
}

}  // namespace

void check_ineffective_rule(Analysis& analysis) {
  const Policy& policy = analysis.policy();
  std::vector<Mention> items = mentions(policy.rules, &Rule::items);
  const auto names_something = [](const Mention& mention, const EffectivePolicy& effective) {
    // Only a path written directly in the rule is reported. A named set may legitimately list paths for
    // systems that this policy leaves out.
    const Item& item = *mention.items.front();
    return !item.paths || item.span != mention.span || !mention.covers(effective).is_nothing();
  };
  report_ineffective(analysis, items, names_something,
                     "this path belongs to none of the systems that the rule is for",
                     "remove it; `/x` is a path on Linux and macOS, and `C:/x` on Windows");

  const auto survives = [&](const Mention& mention, const EffectivePolicy& effective) {
    return mention.rule->excepts.empty() ||
           !is_subset(mention.covers(effective), analysis.lists_of(*mention.rule, effective).excepts) ||
           std::ranges::any_of(mention.items, [&](const Item* item) { return item->span != mention.span; });
  };
  report_ineffective(analysis, items, survives, "the rule's exceptions cancel this item entirely",
                     "remove it, or narrow the exceptions");

  std::erase_if(items, [](const Mention& mention) {
    return mention.rule->axis != Axis::kExec || !mention.rule->allows ||
           mention.items.front()->kind == Item::Kind::kAny;
  });
  const auto readable = [](const Mention& mention, const EffectivePolicy& effective) {
    return overlap(mention.covers(effective), effective.allowed(Axis::kRead));
  };
  report_ineffective(analysis, items, readable, "nothing here is readable, so nothing here can be run",
                     "write `allow read, exec`, or remove it");

  for (const auto* rules : {&policy.rules, &policy.secrets, &policy.assertions})
    check_exceptions(analysis, *rules);
  report_ineffective(analysis, mentions(policy.exposes, &Rule::items), exposes_something,
                     "nothing here is a secret",
                     "remove it; `expose` grants nothing, it only lifts `secret`");
  check_acceptances(analysis);
}

}  // namespace dshc
