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

/// A real path as a policy sees it whose workspace is the repository.
std::string in_workspace(const EffectivePolicy& effective, const RepositoryLinks& repository,
                         const std::string& real) {
  const bool is_inside = is_within(real, repository.top);
  return normalized(Os::kLinux, is_inside ? effective.bound().directory("WORKSPACE").value() + "/" +
                                                real.substr(repository.top.size())
                                          : "/" + real);
}

/// For each link of the repository that an allow of `axis` leads through on `host`, what that grants at its
/// target.
std::multimap<std::string, Set> granted_through_links(const EffectivePolicy& effective, Axis axis,
                                                      const RepositoryLinks& repository, const Host& host) {
  std::multimap<std::string, Set> granted;
  const Set& writable = effective.allowed(Axis::kWrite);
  std::set<std::pair<const Item*, std::string>> followed;
  // Each round tries the terms that the one before has moved to the targets of links.
  for (Terms round = effective.allows(axis); !round.empty();) {
    std::vector<Term> moved;
    std::set<std::pair<const Item*, std::string>> followed_now;
    for (const std::string& real : repository.links) {
      const std::string link = in_workspace(effective, repository, real);
      if (writable.contains(link) || writable.contains(parent_of(link))) continue;
      for (const Term* term : round.overlapping(Set::beneath(link))) {
        if (term->head.contains(parent_of(link)) || followed.contains({term->item, real}) ||
            !overlap(term->set, Set::beneath(link)) ||
            host.status(real, LastLink::kKeep).kind != FileKind::kLink)
          continue;
        followed_now.emplace(term->item, real);
        const std::string target = in_workspace(effective, repository, target_of_link(host, real));
        for (const Set& head : term->head.moved(link, target).members()) {
          moved.emplace_back(*term->rule, *term->item, head,
                             (term->except | effective.denied(axis)).moved(link, target));
          granted.emplace(real, moved.back().set - effective.denied(axis));
        }
      }
    }
    followed.merge(followed_now);
    round = Terms(std::move(moved));
  }
  return granted;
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
  const auto refuses_approval = [](const Policy* policy) { return policy->approval_never.has_value(); };
  if (!options.modes && !after.escalations.empty() &&
      std::ranges::none_of(after.with_ceilings(), refuses_approval)) {
    for (const Ceiling& ceiling : before.ceilings) {
      if (const auto& never = ceiling.policy->approval_never)
        object(*never, "escalations can now be approved");
    }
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
  for_each_counterpart(before, after, options, [&](const EffectivePolicy& old, const EffectivePolicy& now) {
    if (old.mode().unconfined || now.os() == Os::kWindows || now.bound().layout() != Layout::kApart) return;
    for (const Axis axis : {Axis::kRead, Axis::kWrite, Axis::kSocket}) {
      const auto reached = granted_through_links(now, axis, repository, repository.new_host);
      if (reached.empty()) continue;
      std::vector<Set> known{old.allowed(axis)};
      for (const auto& each : granted_through_links(old, axis, repository, repository.old_host))
        known.push_back(each.second);
      const Set allowed_before = Set::of(known);
      for (const auto& [link, paths] : reached) {
        if (is_subset(paths, allowed_before)) continue;
        add_once(objections, sformat("{}: an allow leads through this link, to `{}`",
                                     from_current_directory(repository.new_host, link),
                                     target_of_link(repository.new_host, link)));
      }
    }
  });
  return objections;
}

}  // namespace dshc::driver
