#include "compiler/semantics/effective_policy.hpp"

#include <algorithm>

#include "compiler/policy/secret_rules.hpp"
#include "compiler/sets/budget.hpp"

namespace dshc {
namespace {

void append_terms(std::vector<Term>& terms, std::vector<Term> more) {
  terms.insert(terms.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

/// The index in EffectivePolicy::rules_ of an axis's allow terms or deny terms.
std::size_t slot(Axis axis, bool allows) { return 2 * static_cast<std::size_t>(axis) + (allows ? 1 : 0); }

}  // namespace

const Set& Terms::all() const {
  if (all_) return *all_;
  std::vector<Set> sets;
  sets.reserve(terms_.size());
  for (const Term& term : terms_) sets.push_back(term.set);
  return all_.emplace(Set::of(sets));
}

const PathIndex& Terms::index() const {
  if (index_) return *index_;
  std::vector<std::string_view> bases;
  bases.reserve(terms_.size());
  for (const Term& term : terms_) bases.push_back(term.head.base());
  return index_.emplace(bases);
}

std::vector<const Term*> Terms::matching(std::string_view subject) const {
  if (empty()) return {};
  const std::string folded = fold(subject, terms_.front().head.folding());
  const auto matches = [&, bytes = byte_mask(folded)](std::size_t number) {
    return terms_[number].head.may_contain(bytes) && terms_[number].head.contains_folded(folded);
  };
  std::vector<const Term*> found;
  // Most subjects match no deny, and then the candidates need not be listed.
  if (!index().any_above(folded, matches)) return found;
  for (const std::size_t number : index().above(folded)) {
    if (matches(number)) found.push_back(&terms_[number]);
  }
  return found;
}

const Term* Terms::first_containing(std::string_view subject) const {
  for (const Term* term : matching(subject)) {
    if (!term->except.contains(subject)) return term;
  }
  return nullptr;
}

std::vector<const Term*> Terms::overlapping(const Set& set) const {
  std::vector<const Term*> found;
  for (const std::size_t number : index().related(set.base())) found.push_back(&terms_[number]);
  return found;
}

std::vector<Axis> granting_axes(Axis axis) {
  return axis == Axis::kRead ? std::vector{axis, Axis::kWrite} : std::vector{axis};
}

std::vector<Axis> denying_axes(Axis axis) {
  return axis != Axis::kRead && domain_of(axis) == Domain::kPath ? std::vector{axis, Axis::kRead}
                                                                 : std::vector{axis};
}

EffectivePolicy::EffectivePolicy(std::shared_ptr<const BoundPolicy> bound, std::size_t mode)
    : bound_(std::move(bound)), mode_(mode) {}

EffectivePolicy EffectivePolicy::in_layout(Layout layout) const {
  return {std::make_shared<const BoundPolicy>(policy(), os(), bound_->values(), layout), mode_};
}

EffectivePolicy EffectivePolicy::limit_of(const Ceiling& ceiling) const {
  return {std::make_shared<const BoundPolicy>(*ceiling.policy, os(), bound_->values(), bound_->layout()),
          ceiling.policy->mode_or_default(mode().name)};
}

bool EffectivePolicy::confines(Axis axis) const {
  if (axis == Axis::kService && os() != Os::kMacos) return false;
  return axis == Axis::kEnv || !mode().unconfined;
}

std::vector<Set> EffectivePolicy::patterns_of(const Item& item, Domain domain) const {
  spend(150);
  if (item.paths) return bound_->bind(item);
  return (item.kind == Item::Kind::kAny ? bound_->everything(domain, item.span) : item.subjects).members();
}

Set EffectivePolicy::covered_by(const Item& item, Domain domain) const {
  if (!in_scope(item.scope)) return {};
  return item.kind == Item::Kind::kSecrets ? secrets(domain).all() : Set::of(patterns_of(item, domain));
}

Set EffectivePolicy::excepted_by(const Rule& rule) const {
  std::vector<Set> excepts;
  excepts.reserve(rule.excepts.size());
  for (const Item& item : rule.excepts) excepts.push_back(covered_by(item, domain_of(rule.axis)));
  return Set::of(excepts);
}

std::vector<Term> EffectivePolicy::terms_of(const Rule& rule) const {
  const auto replaced = replaced_.find(&rule);
  return replaced == replaced_.end() ? terms_of(rule, {}) : replaced->second;
}

std::vector<Term> EffectivePolicy::terms_of(const Rule& rule, const Set& also_except) const {
  if (!in_scope(rule.scope)) return {};
  const Domain domain = domain_of(rule.axis);
  const Set except = excepted_by(rule) | also_except;
  std::vector<Term> terms;
  terms.reserve(2 * rule.items.size());
  for (const Item& item : rule.items) {
    if (!in_scope(item.scope)) continue;
    if (item.kind == Item::Kind::kSecrets) {
      for (const Term& secret : secrets(domain)) {
        Term& term = terms.emplace_back(
            except.is_nothing() ? secret : Term(rule, item, secret.head, secret.except | except));
        term.rule = &rule;
        term.item = &item;
      }
    } else {
      for (Set& pattern : patterns_of(item, domain))
        terms.emplace_back(rule, item, std::move(pattern), except);
    }
  }
  spend(4 * sizeof(Term) * terms.size());
  return terms;
}

const Terms& EffectivePolicy::rules(Axis axis, bool allows) const {
  std::optional<Terms>& cached = rules_[slot(axis, allows)];
  if (cached) return *cached;
  spend(10 * policy().rules.size());
  std::vector<Term> terms;
  for (const Rule& rule : policy().rules) {
    if (rule.axis == axis && rule.allows == allows) append_terms(terms, terms_of(rule));
  }
  if (axis == Axis::kWrite && !allows && bound_->is_linked_worktree()) {
    append_terms(terms, terms_of(policy().worktree_pointer));
  }
  return cached.emplace(std::move(terms));
}

Set EffectivePolicy::exposed(Domain domain) const {
  std::vector<Set> exposes;
  for (const Rule& rule : policy().exposes) {
    if (domain_of(rule.axis) == domain) exposes.push_back(covered_by(rule));
  }
  return Set::of(exposes);
}

const Terms& EffectivePolicy::secrets(Domain domain) const {
  std::optional<Terms>& cached = secrets_[static_cast<std::size_t>(domain)];
  if (cached) return *cached;
  const Set lifted = exposed(domain);
  std::vector<Term> terms;
  for (const Rule* rule : exposable_secrets(policy())) {
    if (domain_of(rule->axis) == domain) append_terms(terms, terms_of(*rule, lifted));
  }
  for (const Rule* rule : places_of_keys(policy())) {
    if (domain_of(rule->axis) == domain) append_terms(terms, terms_of(*rule, {}));
  }
  return cached.emplace(std::move(terms));
}

Set EffectivePolicy::denied(Axis axis) const {
  Set result;
  for (const Axis denying : denying_axes(axis)) result = result | denies(denying).all();
  return result;
}

const Set& EffectivePolicy::allowed(Axis axis) const {
  std::optional<Set>& cached = allowed_[static_cast<std::size_t>(axis)];
  if (cached) return *cached;
  if (!confines(axis)) return cached.emplace(everything(axis));
  Set result;
  for (const Axis granting : granting_axes(axis)) result = result | allows(granting).all();
  if (axis == Axis::kExec) return cached.emplace((result - denies(axis).all()) & allowed(Axis::kRead));
  for (const Axis denying : denying_axes(axis)) result = result - denies(denying).all();
  return cached.emplace(result);
}

const Term* EffectivePolicy::granting(Axis axis, std::string_view subject) const {
  for (const Axis each : granting_axes(axis)) {
    if (const Term* term = allows(each).first_containing(subject)) return term;
  }
  return nullptr;
}

const Term* EffectivePolicy::denying(Axis axis, std::string_view subject) const {
  for (const Axis each : denying_axes(axis)) {
    if (const Term* term = denies(each).first_containing(subject)) return term;
  }
  return nullptr;
}

const Term* EffectivePolicy::restricting(Axis axis, std::string_view subject) const {
  if (const Term* deny = denying(axis, subject)) return deny;
  if (granting(axis, subject) != nullptr)
    return axis == Axis::kExec ? restricting(Axis::kRead, subject) : nullptr;
  for (const Axis each : granting_axes(axis)) {
    if (const auto excepted = allows(each).matching(subject); !excepted.empty()) return excepted.front();
  }
  return nullptr;
}

void EffectivePolicy::replace_rules(Axis axis, bool allows, std::vector<Term> terms) {
  rules_[slot(axis, allows)] = Terms(std::move(terms));
  allowed_ = {};
}

}  // namespace dshc
