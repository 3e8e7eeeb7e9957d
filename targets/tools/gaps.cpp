// Finds the gaps of another tool's settings. The settings are imported back into a policy, which models what
// the tool will enforce, and that policy is compared with the original on every axis.
#include "compiler/import/import.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"
#include "targets/common/file_gaps.hpp"
#include "targets/tools/tools.hpp"

namespace dshc::tools {
namespace {

/// What the tool grants on `axis` of its own accord. The importer models such grants as items that have no
/// source text in the settings. A default of reading everything that is not denied is not counted.
Set implicit_grants(const EffectivePolicy& enforced, Axis axis) {
  std::vector<Set> sets;
  for (const Axis granting : granting_axes(axis)) {
    for (const Term& term : enforced.allows(granting)) {
      // Leave out grants that cover the workspace. Even if a tool opens the workspace by default, the
      // settings can close it, so any excess there counts as a dropped rule.
      if (term.item->span.as_written().end == 0 && term.item->kind != Item::Kind::kAny &&
          !term.head.contains(enforced.bound().directory("WORKSPACE").value()))
        sets.push_back(term.set);
    }
  }
  // Even when the settings hide `/`, the tools mount a /dev and a /proc of their own.
  if (axis == Axis::kRead && enforced.os() != Os::kWindows)
    sets.push_back(Set::beneath("/dev", enforced.bound().folding()) |
                   Set::beneath("/proc", enforced.bound().folding()));
  return Set::of(sets);
}

/// Records the gap `code` for `subjects`, which the tool allows and the policy does not. Each part is
/// attributed to the restriction that it violates, and the remainder to the axis as a whole.
void add_excess(const EffectivePolicy& policy, Code code, Axis axis, Set subjects, import::Tool tool,
                Gaps& gaps) {
  const auto message = [&](const std::string& witness) {
    return sformat("{}{} would allow {} `{}`", info_of(tool).name,
                   tool == import::Tool::kCodex && axis == Axis::kConnect ? ", which has no ports," : "",
                   name_of(axis), witness);
  };
  for (const Restriction& restriction : restrictions(policy, axis))
    gaps.add(code, restriction.term, axis, subjects & restriction.subjects, message);
  for (const Restriction& restriction : restrictions(policy, axis))
    subjects = subjects - restriction.subjects;
  gaps.add(code, nullptr, axis, subjects, message);
}

/// Records a gap wherever `enforced`, the policy imported from the settings, allows more or
/// less than `policy`.
void compare(const EffectivePolicy& policy, const EffectivePolicy& enforced, import::Tool tool, Gaps& gaps) {
  const std::string_view name = info_of(tool).name;
  for (const Axis axis : {Axis::kRead, Axis::kWrite, Axis::kSocket, Axis::kConnect, Axis::kListen, Axis::kEnv,
                          Axis::kService}) {
    if (!policy.confines(axis)) continue;
    const Set excess = enforced.allowed(axis) - policy.allowed(axis);
    if (axis == Axis::kRead || axis == Axis::kWrite) {
      const Set implicit = implicit_grants(enforced, axis);
      gaps.add(Code::kImplicitGrant, nullptr, axis, excess & implicit, [&](const std::string& witness) {
        return sformat("{} itself allows {} `{}`", name, name_of(axis), witness);
      });
      add_excess(policy, Code::kDroppedRule, axis, excess - implicit, tool, gaps);
    } else if (axis == Axis::kEnv) {
      gaps.add(Code::kEnvironment, nullptr, axis, enforced.allowed(axis),
               sformat("{} does not filter variables {}", name,
                       is_empty(excess) ? "by their values" : "as the policy does"));
    } else {
      add_excess(policy, domain_of(axis) == Domain::kEndpoint ? Code::kNetworkFilter : Code::kDroppedRule,
                 axis, excess, tool, gaps);
    }
    for (const Term& term : policy.allows(axis)) {
      if (term.rule->span.standard()) continue;
      gaps.add(Code::kLostAllow, &term, axis, (term.set & policy.allowed(axis)) - enforced.allowed(axis),
               [&](const std::string& witness) {
                 return sformat("under {}, {} `{}` is denied", name, name_of(axis), witness);
               });
    }
  }
}

}  // namespace

void add_gaps(const EffectivePolicy& effective, import::Tool tool, const std::string& artifact, Gaps& gaps) {
  Diagnostics errors;
  const Policy imported = import::load({std::string(info_of(tool).name), artifact}, tool, errors);
  if (!errors.empty()) {
    throw Refusal({Code::kTargetLimit, effective.policy().start(),
                   sformat("{} could not read the result: {}", info_of(tool).name, errors.front().message),
                   "simplify the rule, or give its parameters values"});
  }
  Values values = effective.bound().values();
  std::erase_if(values, [&](const auto& value) { return !imported.parameters.contains(value.first); });
  for (const auto& bound :
       bind_policy(effective.policy(), only(effective.os()), effective.bound().values())) {
    const EffectivePolicy policy(bound, effective.mode_index());
    compare(policy,
            {std::make_shared<const BoundPolicy>(imported, effective.os(), values, bound->layout()), 0}, tool,
            gaps);
  }
  add_exec_filter(effective, info_of(tool).name, gaps);
  if (effective.os() == Os::kMacos) return add_baseline_gap(effective, tool, gaps);
  for (const Diagnostic& finding : imported.imported.value().findings) {
    if (finding.code == Code::kLostGrant)
      gaps.add(Code::kLostAllow, nullptr, Axis::kRead, effective.everything(Axis::kRead), finding.message);
  }
  for (const Axis axis : {Axis::kRead, Axis::kWrite})
    add_late_paths(effective, axis, named_trees(effective, axis), gaps);
  add_creatable_paths(effective, named_trees(effective, Axis::kWrite), gaps);
}

void add_baseline_gap(const EffectivePolicy& effective, import::Tool tool, Gaps& gaps) {
  gaps.add(Code::kImplicitGrant, nullptr, Axis::kRead, effective.everything(Axis::kRead),
           sformat("{} adds a baseline of system files and services, which dshc does not model",
                   info_of(tool).name));
}

void add_lost_writes_gap(const EffectivePolicy& effective, Gaps& gaps) {
  if (effective.os() == Os::kMacos) return;
  gaps.add(Code::kImplicitGrant, nullptr, Axis::kWrite,
           effective.everything(Axis::kRead) - effective.allowed(Axis::kRead),
           "a write into a hidden directory may succeed, and is thrown away");
}

}  // namespace dshc::tools
