#include "driver/gate/comparison.hpp"

#include "compiler/checks/check.hpp"
#include "compiler/host/host_paths.hpp"
#include "compiler/policy/credentials.hpp"
#include "compiler/queries/side_effects.hpp"
#include "compiler/reporting/quotation.hpp"
#include "compiler/sets/path.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/lists.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

/// `values`, with a directory of its own for each parameter that a machine can move away from its default.
Values with_parameters_moved(const Policy& policy, Values values, Os os) {
  for (const auto& [name, parameter] : policy.parameters) {
    if (name == "GIT_DIR" || (parameter.from_env && parameter.default_path))
      values.emplace(name, sformat("{}/${}", os == Os::kWindows ? "C:" : "", name));
  }
  return values;
}

/// What `after` gains once the parameters are moved, as they are in a linked worktree or by a variable.
std::vector<Change> gains_on_other_machines(const Policy& before, const Policy& after,
                                            const DiffOptions& options) {
  std::vector<Change> gained;
  for (const Os os : kSystems) {
    DiffOptions moved = options;
    moved.systems &= only(os);
    moved.old_values = with_parameters_moved(before, options.old_values.value_or(options.values), os);
    moved.values = with_parameters_moved(after, options.values, os);
    std::ranges::move(gains(before, after, moved), std::back_inserter(gained));
  }
  return gained;
}

/// Whether one of the ceilings of `after` allows no more than `old` does.
bool is_kept(const Policy& old, const Policy& after) {
  return std::ranges::any_of(after.ceilings, [&](const Ceiling& ceiling) {
    // A ceiling limits accesses only, and on every system, whichever it is meant for.
    bool is_within_old = true;
    for (const auto& bound : bind_policy(*ceiling.policy, after.systems, {})) {
      const auto old_bound = std::make_shared<const BoundPolicy>(old, bound->os(), Values{}, bound->layout());
      for (const Mode& mode : after.modes) {
        const EffectivePolicy limit(bound, ceiling.policy->mode_or_default(mode.name));
        const EffectivePolicy old_limit(old_bound, old.mode_or_default(mode.name));
        for (const Axis axis : kAxes)
          is_within_old &= is_subset(limit.allowed(axis), old_limit.allowed(axis));
      }
    }
    return is_within_old;
  });
}

std::string objection(const Policy& before, const Policy& after, const Span& span,
                      const std::string& reason) {
  return redacted(before, redacted(after, sformat("{}: {}", locate(span), reason)));
}

/// Where `path` leads, even if that does not exist.
std::string target_of_link(const Host& host, std::string path) {
  constexpr int kMostLinks = 40;
  for (int links = 0; links < kMostLinks && host.status(path, LastLink::kKeep).kind == FileKind::kLink;
       ++links)
    path = eventual_path(host, path_beside(host.os(), path, host.link_text(path)));
  return path;
}

/// What the allows of `axis` cover at `target` because they lead through `link`.
Set granted_through(const EffectivePolicy& effective, Axis axis, const std::string& link,
                    const std::function<std::string()>& target) {
  std::vector<Set> granted;
  if (effective.allowed(Axis::kWrite).contains(link) ||
      effective.allowed(Axis::kWrite).contains(parent_of(link)))
    return {};
  for (const Term* term : effective.allows(axis).overlapping(Set::beneath(link))) {
    if (!term->head.contains(parent_of(link)) && overlap(term->set, Set::beneath(link)))
      granted.push_back((term->set - effective.denied(axis)).moved(link, target()));
  }
  return Set::of(granted) - effective.denied(axis);
}

}  // namespace

Comparison compare_policies(const Policy& before, const Policy& after, const DiffOptions& options) {
  Comparison result{diff(before, after, options)};
  if (result.difference.gained.empty())
    result.difference.gained = gains_on_other_machines(before, after, options);
  const auto object = [&](const Span& span, const std::string& reason) {
    add_once(result.objections, objection(before, after, span, reason));
  };
  for_each_counterpart(before, after, options, [&](const EffectivePolicy& old, const EffectivePolicy& now) {
    for (const SideEffect& effect : side_effects(old, now)) object(effect.span, effect.reason);
  });
  for (const Ceiling& ceiling : before.ceilings) {
    if (!is_kept(*ceiling.policy, after))
      object(ceiling.span,
             sformat("the ceiling `{}` is gone, or allows more", ceiling.policy->source().name()));
  }
  Diagnostics excesses;
  check_ceilings(after, {options.values}, excesses);
  for (const Diagnostic& excess : excesses) object(excess.span, excess.message);
  return result;
}

std::vector<std::string> objections_to_links(const Policy& before, const Policy& after,
                                             const DiffOptions& options, const RepositoryLinks& repository) {
  std::vector<std::string> objections;
  if (repository.links.empty()) return objections;
  const Os os = repository.new_host.os();
  for_each_counterpart(before, after, options, [&](const EffectivePolicy& old, const EffectivePolicy& now) {
    if (old.mode().unconfined || now.os() == Os::kWindows || now.bound().layout() != Layout::kApart) return;
    const auto in_workspace = [&](const std::string& real) {
      const std::string relative = relative_path(os, repository.top, real);
      if (relative == ".." || relative.starts_with("../") || has_root(os, relative))
        return normalized(Os::kLinux, "/" + real);
      return normalized(Os::kLinux, child_of(now.bound().directory("WORKSPACE").value(), relative));
    };
    for (const std::string& link : repository.links) {
      const auto through = [&](const EffectivePolicy& effective, Axis axis, const Host& host) {
        return granted_through(effective, axis, in_workspace(link),
                               [&] { return in_workspace(target_of_link(host, link)); });
      };
      for (const Axis axis : {Axis::kRead, Axis::kWrite, Axis::kSocket}) {
        const Set reached = through(now, axis, repository.new_host);
        if (reached.is_nothing() ||
            is_subset(reached, old.allowed(axis) | through(old, axis, repository.old_host)))
          continue;
        add_once(objections, sformat("{}: an allow leads through this link, to `{}`",
                                     from_current_directory(repository.new_host, link),
                                     target_of_link(repository.new_host, link)));
      }
    }
  });
  return objections;
}

}  // namespace dshc::driver
