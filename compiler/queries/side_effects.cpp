#include "compiler/queries/side_effects.hpp"

#include "compiler/items/endpoint.hpp"
#include "compiler/semantics/environment.hpp"
#include "compiler/sets/path.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"

namespace dshc {
namespace {

using SideEffects = std::vector<SideEffect>;

/// Each variable that is set, with its statement and its value. A parameter that the caller's environment can
/// replace is marked in the value.
std::map<std::string, std::pair<Span, std::string>> settings_of(const EffectivePolicy& effective) {
  const std::function<std::string(const Text&)> spell = [&](const Text& text) {
    std::string value;
    for (const TextPart& part : text) {
      if (!part.is_parameter || effective.bound().values().contains(part.text)) {
        value += with_values({part}, effective.bound()).front().text;
        continue;
      }
      const Parameter& parameter = effective.policy().parameters.at(part.text);
      // No policy can hold a newline, so these cannot be mistaken for text.
      if (parameter.from_env) value += sformat("\nenv {}\n", part.text);
      value += parameter.default_text ? spell(*parameter.default_text) : sformat("\n{}\n", part.text);
    }
    return value;
  };
  std::map<std::string, std::pair<Span, std::string>> settings;
  for (const Setenv& setenv : effective.policy().setenvs) {
    if (effective.in_scope(setenv.scope)) settings[setenv.variable] = {setenv.span, spell(setenv.value)};
  }
  return settings;
}

void compare_settings(const EffectivePolicy& before, const EffectivePolicy& after, SideEffects& found) {
  const auto old_settings = settings_of(before);
  const auto new_settings = settings_of(after);
  for (const auto& [variable, setting] : new_settings) {
    const auto old = old_settings.find(variable);
    if (old == old_settings.end() || old->second.second != setting.second)
      found.push_back({setting.first, sformat("the command gets a new value of `{}`", variable)});
  }
  for (const auto& [variable, setting] : old_settings) {
    if (!new_settings.contains(variable))
      found.push_back({setting.first, sformat("`{}` is no longer set", variable)});
  }
}

void compare_credentials(const EffectivePolicy& before, const EffectivePolicy& after, SideEffects& found) {
  const Set was_exposed = before.exposed(Domain::kVariable);
  for (const Rule& expose : after.policy().exposes) {
    if (expose.axis != Axis::kEnv) continue;
    if (const auto name =
            find_witness((after.covered_by(expose) & after.allowed(Axis::kEnv)) - was_exposed)) {
      found.push_back({expose.span, sformat("`{}` is now passed on even if it holds a credential",
                                            after.spell(Axis::kEnv, *name))});
    }
  }
  for (const SecretValue& value : before.policy().secret_values) {
    const auto is_same = [&](const SecretValue& other) {
      return other.pattern.text() == value.pattern.text();
    };
    if (std::ranges::none_of(after.policy().secret_values, is_same))
      found.push_back({value.span, "values that this matched are no longer withheld"});
  }
}

/// Each deny or exception of `connect`, with the endpoints that it withholds.
std::vector<std::pair<Span, Set>> withheld_endpoints(const EffectivePolicy& effective) {
  std::vector<std::pair<Span, Set>> withheld;
  for (const Term& term : effective.denies(Axis::kConnect)) withheld.emplace_back(term.rule->span, term.set);
  for (const Term& term : effective.allows(Axis::kConnect)) {
    if (!term.except.is_nothing()) withheld.emplace_back(term.rule->span, term.except);
  }
  return withheld;
}

/// The proxy refuses an allowed name that resolves to an address which a rule withholds.
void compare_addresses(const EffectivePolicy& before, const EffectivePolicy& after, SideEffects& found) {
  if (!overlap(after.allowed(Axis::kConnect), every_name())) return;
  // Names are spelled as paths beneath "/n". Only addresses matter here.
  std::vector<Set> harmless{Set::beneath("/n"), after.allowed(Axis::kConnect)};
  for (const auto& [span, endpoints] : withheld_endpoints(after)) harmless.push_back(endpoints);
  for (const auto& [span, endpoints] : withheld_endpoints(before)) {
    if (const auto address = find_witness(endpoints - Set::of(harmless))) {
      found.push_back(
          {span, sformat("an allowed name may now resolve to `{}`", after.spell(Axis::kConnect, *address))});
    }
  }
}

void compare_creations(const EffectivePolicy& before, const EffectivePolicy& after, SideEffects& found) {
  std::set<std::string> created;
  for (const Rule& rule : before.policy().creates) {
    for (const Term& term : before.terms_of(rule)) created.insert(term.head.pattern().base_path());
  }
  for (const Rule& rule : after.policy().creates) {
    for (const Term& term : after.terms_of(rule)) {
      const std::string path = term.head.pattern().base_path();
      if (!created.contains(path))
        found.push_back(
            {rule.span, sformat("`{}` is now created on the host", after.spell(Axis::kWrite, path))});
    }
  }
}

/// The policy, and what each of its ceilings allows.
std::vector<EffectivePolicy> with_limits(const EffectivePolicy& effective) {
  std::vector<EffectivePolicy> layers{effective};
  for (const Ceiling& ceiling : effective.policy().ceilings) layers.push_back(effective.limit_of(ceiling));
  return layers;
}

/// Each deny and `assert deny` on `axis`, of the policy or of a ceiling, with the subjects that it rules out.
std::vector<std::pair<Span, Set>> prohibitions(const EffectivePolicy& effective, Axis axis) {
  std::vector<std::pair<Span, Set>> found;
  for (const EffectivePolicy& layer : with_limits(effective)) {
    for (const Axis denying : denying_axes(axis)) {
      for (const Term& term : layer.denies(denying)) found.emplace_back(term.item->mention, term.set);
      for (const Rule& assertion : layer.policy().assertions) {
        if (!assertion.allows && assertion.axis == denying)
          found.emplace_back(assertion.span, layer.covered_by(assertion));
      }
    }
  }
  return found;
}

/// The subjects that the patterns of allows cover in `before` and no longer in `after`, regardless of
/// exceptions and denies. The policy's own allows and those of its ceilings are compared separately.
Set no_longer_named(const EffectivePolicy& before, const EffectivePolicy& after, Axis axis) {
  const auto named = [&](const EffectivePolicy& effective, bool by_ceilings) {
    std::vector<Set> heads;
    for (const EffectivePolicy& layer : with_limits(effective)) {
      if ((&layer.policy() != &effective.policy()) != by_ceilings) continue;
      for (const Axis granting : granting_axes(axis)) {
        for (const Term& term : layer.allows(granting)) heads.push_back(term.head);
      }
    }
    return Set::of(heads);
  };
  return (named(before, false) - named(after, false)) | (named(before, true) - named(after, true));
}

/// Reports the denies and `assert deny` statements that no longer rule out all that they did. Even where no
/// allow covers its subjects, such a statement has an effect: if a link or a parameter's value leads there,
/// and on what Seatbelt grants to every program. Removing it is harmless only if an allow around it is
/// removed too.
void compare_prohibitions(const EffectivePolicy& before, const EffectivePolicy& after, SideEffects& found) {
  for (const Axis axis : {Axis::kRead, Axis::kWrite, Axis::kSocket, Axis::kService}) {
    const bool has_baseline = axis == Axis::kRead || axis == Axis::kService;
    if (!after.confines(axis) || (!has_baseline && after.allows(axis).empty())) continue;
    std::vector<Set> kept;
    for (const auto& [span, subjects] : prohibitions(after, axis)) kept.push_back(subjects);
    const Set still = Set::of(kept);
    const Set harmless = still | after.allowed(axis) | no_longer_named(before, after, axis);
    for (const auto& [span, subjects] : prohibitions(before, axis)) {
      if (still.kind() == Set::Kind::kUnion && still.has_member(subjects)) continue;
      if (!is_empty(subjects - harmless))
        found.push_back(
            {span, "some of this is no longer ruled out, so a link or a parameter could open it"});
    }
  }
}

/// Whether an allow that grants `axis` has a pattern for which `test` holds, among those that may overlap
/// `head`.
bool has_allow(const EffectivePolicy& effective, Axis axis, const Set& head,
               const std::function<bool(const Set&)>& test) {
  return std::ranges::any_of(granting_axes(axis), [&](Axis granting) {
    return std::ranges::any_of(effective.allows(granting).overlapping(head),
                               [&](const Term* term) { return test(term->head); });
  });
}

}  // namespace

std::vector<Span> new_inner_allows(const EffectivePolicy& before, const EffectivePolicy& after) {
  std::vector<Span> items;
  // `write` is left out, since an inner allow of it lies in a writable tree, where no link is followed.
  for (const Axis axis : {Axis::kRead, Axis::kSocket}) {
    for (const Term& term : after.allows(axis)) {
      const Set& head = term.head;
      const auto surrounds = [&](const Set& other) { return other != head && is_subset(head, other); };
      if (has_allow(before, axis, head, [&](const Set& old) { return old == head; }) ||
          !has_allow(after, axis, head, surrounds))
        continue;
      const auto path = find_witness((term.set & after.allowed(axis)) - after.allowed(Axis::kWrite));
      if (path && before.allowed(axis).contains(*path)) items.push_back(term.item->mention);
    }
  }
  return items;
}

std::vector<SideEffect> side_effects(const EffectivePolicy& before, const EffectivePolicy& after) {
  SideEffects found;
  compare_settings(before, after, found);
  compare_credentials(before, after, found);
  compare_creations(before, after, found);
  if (before.mode().unconfined) return found;
  compare_addresses(before, after, found);
  if (after.bound().layout() != Layout::kApart) return found;
  compare_prohibitions(before, after, found);
  for (const Span& item : new_inner_allows(before, after))
    found.push_back({item, "this was allowed already, so it can only add what a link there leads to"});
  return found;
}

}  // namespace dshc
