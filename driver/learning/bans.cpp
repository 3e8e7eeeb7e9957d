#include "driver/learning/bans.hpp"

#include "compiler/files/link_closure.hpp"
#include "compiler/items/endpoint.hpp"
#include "compiler/sets/solver.hpp"
#include "driver/launch/protection.hpp"
#include "driver/policies/items.hpp"
#include "driver/programs/user.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

/// `textual` with denies of the personal files, of `host-code` and of the policy's own files, and with the
/// secrets of `modules`, so that a view of it follows those through links too.
EffectivePolicy with_usual_denies(EffectivePolicy textual, const FileSystem& files,
                                  const KnownModules& modules) {
  const Policy& policy = textual.policy();
  const Set workspace =
      Set::beneath(textual.bound().directory("WORKSPACE").value(), textual.bound().folding());
  for (const Rule* rule : {&policy.personal, &policy.host_code}) {
    std::vector<Term> denies(textual.denies(rule->axis).begin(), textual.denies(rule->axis).end());
    for (const Term& term : textual.terms_of(*rule)) {
      const bool holds_workspace = rule == &policy.personal && overlap(term.head, workspace);
      denies.emplace_back(*rule, *term.item, term.head, holds_workspace ? workspace : term.except);
    }
    textual.replace_rules(rule->axis, false, std::move(denies));
  }
  std::vector<Term> secrets(textual.secrets(Domain::kPath).begin(), textual.secrets(Domain::kPath).end());
  const Set settled = textual.secrets(Domain::kPath).all() | textual.allowed(Axis::kRead);
  for (const KnownModule& module : modules) {
    for (const Term& term : module.effective.secrets(Domain::kPath)) {
      if (term.rule->span.source->name() == module.name && !overlap(term.set, settled))
        secrets.push_back(term);
    }
  }
  textual.replace_secret_paths(std::move(secrets));
  return as_run_enforces(std::move(textual), files);
}

/// Collects the bans that name one axis.
class BanFinder {
 public:
  /// `effective` is the view of with_usual_denies(), and `limits` are the views of the ceilings.
  BanFinder(const EffectivePolicy& textual, const EffectivePolicy& effective,
            const std::vector<EffectivePolicy>& limits, Axis axis)
      : effective_(effective), policy_(effective.policy()), axis_(axis), allowed_(textual.allowed(axis)) {
    add_standard_sets();
    add_statements();
    for (const EffectivePolicy& limit : limits) add_ceiling(limit);
  }

  std::vector<Ban> take() { return std::move(bans_); }

 private:
  /// The subjects of a term, less any that the policy allows all the same.
  [[nodiscard]] Set unallowed(const Term& term) const {
    return overlap(term.set, allowed_) ? term.head - (term.except | allowed_) : term.set;
  }

  void add_built_in(const Rule& rule, Ban ban) {
    std::vector<Set> members;
    for (const Term& term : effective_.denies(axis_)) {
      if (term.rule == &rule) members.push_back(axis_ == Axis::kRead ? unallowed(term) : term.set);
    }
    ban.subjects = Set::of(members);
    if (!members.empty()) bans_.push_back(std::move(ban));
  }

  void add_secrets() {
    std::vector<Set> own;
    std::vector<const Term*> of_modules;
    for (const Term& term : effective_.secrets(domain_of(axis_))) {
      const Source* source = term.rule->span.source;
      const bool is_foreign = source->name().starts_with("std/agents/") && !use_of(policy_, source->name());
      is_foreign ? of_modules.push_back(&term) : own.push_back(term.set);
    }
    bans_.push_back({Ban::Kind::kLimit, Set::of(own), "a secret", "secrets"});
    for (const Term* term : of_modules) add_limit(*term, term->set, "a secret");
  }

  void add_standard_sets() {
    if (axis_ == Axis::kRead || axis_ == Axis::kService) add_secrets();
    add_built_in(policy_.personal, {Ban::Kind::kLimit, {}, "a personal file", "personal"});
    add_built_in(policy_.host_code, {Ban::Kind::kLimit, {}, "code that the host runs", "host-code"});
    add_built_in(policy_.own_files, {Ban::Kind::kDeny, {}, "a policy's own file"});
    if (axis_ != Axis::kConnect) return;
    bans_.push_back({Ban::Kind::kLimit, parse_endpoint("169.254.0.0/16") | parse_endpoint("[fd00:ec2::254]"),
                     "where clouds hand out a machine's credentials"});
    bans_.push_back(
        {Ban::Kind::kLimit, every_host(Protocol::kTcp, {2375, 2376}), "a container daemon's port"});
  }

  void add_limit(const Term& term, const Set& subjects, std::string reason) {
    const bool can_be_spelled = domain_of(axis_) == Domain::kPath && subjects == term.head;
    bans_.push_back({Ban::Kind::kLimit, subjects, std::move(reason),
                     can_be_spelled ? item_for(effective_.bound(), term.head.pattern()) : ""});
  }

  void add_statements() {
    for (const Term& deny : effective_.denies(axis_)) {
      if (deny.rule != &policy_.personal && deny.rule != &policy_.host_code &&
          deny.rule != &policy_.own_files)
        bans_.push_back({Ban::Kind::kDeny, deny.set, "denied at " + deny.item->mention.place()});
    }
    std::set<const Rule*> excepting;
    for (const Term& allow : effective_.allows(axis_)) {
      if (!excepting.insert(allow.rule).second) continue;
      for (const Term& exception : exceptions_as_terms(allow))
        add_limit(exception, unallowed(exception), "excepted at " + allow.rule->span.place());
    }
    for (const Rule& assertion : policy_.assertions) {
      if (assertion.allows || assertion.axis != axis_) continue;
      for (const Term& term : effective_.terms_of(assertion))
        add_limit(term, term.set, "ruled out by the assertion at " + assertion.span.place());
    }
  }

  void add_ceiling(const EffectivePolicy& limit) {
    if (!limit.confines(axis_)) return;
    const std::string reason = sformat("beyond the ceiling `{}`", limit.policy().source().name());
    for (const Term& deny : limit.denies(axis_)) add_limit(deny, deny.set, reason);
    Set granted;
    for (const Axis axis : granting_axes(axis_)) granted = granted | limit.allows(axis).all();
    bans_.push_back({Ban::Kind::kCeiling, limit.everything(axis_) - granted, reason});
  }

  const EffectivePolicy& effective_;
  const Policy& policy_;
  Axis axis_;
  const Set& allowed_;
  std::vector<Ban> bans_;
};

}  // namespace

EffectivePolicy as_run_enforces(EffectivePolicy textual, const FileSystem& files) {
  protect_own_files(textual, files, {});
  deny_as_own(textual, default_policy_files(textual));
  return textual;
}

Bans::Bans(const EffectivePolicy& textual, const FileSystem& files, const KnownModules& modules) {
  const NameFilter filter{NameFilter::kBroker};
  const EffectivePolicy effective =
      view_of(with_usual_denies(textual, files, modules), files, filter).effective;
  std::vector<EffectivePolicy> limits;
  for (const Ceiling& ceiling : textual.policy().ceilings) {
    const EffectivePolicy limit = textual.limit_of(ceiling);
    if (!limit.mode().unconfined) limits.push_back(view_of(limit, files, filter).effective);
  }
  for (const Axis axis : kAxes) {
    std::vector<Ban>& bans = bans_.at(static_cast<std::size_t>(axis));
    // A ban on reading a path holds for its other uses too. But a ceiling can allow connecting to a socket
    // without allowing it to be read.
    if (axis != Axis::kRead && domain_of(axis) == Domain::kPath) {
      std::ranges::copy_if(on(Axis::kRead), std::back_inserter(bans), [&](const Ban& ban) {
        return axis != Axis::kSocket || ban.kind != Ban::Kind::kCeiling;
      });
    }
    if (axis != Axis::kEnv)
      std::ranges::move(BanFinder(textual, effective, limits, axis).take(), std::back_inserter(bans));
    std::vector<Set> members;
    members.reserve(bans.size());
    for (const Ban& ban : bans) members.push_back(ban.subjects);
    unions_.at(static_cast<std::size_t>(axis)) = Set::of(members);
  }
}

const Ban* Bans::covering(Axis axis, std::string_view subject) const {
  if (!all(axis).contains(subject)) return nullptr;
  return &*std::ranges::find_if(on(axis), [&](const Ban& ban) { return ban.subjects.contains(subject); });
}

}  // namespace dshc::driver
