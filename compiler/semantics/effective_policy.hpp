// What one mode of a policy allows in one bound policy. Precedence is settled here and nowhere else.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "compiler/semantics/bound_policy.hpp"
#include "compiler/sets/path_index.hpp"

namespace dshc {

/// One pattern of a rule, less the rule's exceptions.
struct Term {
  const Rule* rule;
  const Item* item;
  /// A single pattern.
  Set head;
  Set except;
  /// head - except.
  Set set;

  Term(const Rule& of, const Item& from, Set pattern, Set less)
      : rule(&of), item(&from), head(std::move(pattern)), except(std::move(less)), set(head - except) {}
};

/// Terms, with their union and an index; both are built on first use.
class Terms {
 public:
  Terms() = default;
  explicit Terms(std::vector<Term> terms) : terms_(std::move(terms)) {}

  [[nodiscard]] auto begin() const { return terms_.begin(); }
  [[nodiscard]] auto end() const { return terms_.end(); }
  [[nodiscard]] bool empty() const { return terms_.empty(); }
  [[nodiscard]] const Set& all() const;
  /// The terms whose head matches `subject`, whether or not it is excepted, in the policy's order.
  [[nodiscard]] std::vector<const Term*> matching(std::string_view subject) const;
  /// The first term that holds `subject`, or null.
  [[nodiscard]] const Term* holding(std::string_view subject) const;
  /// The terms that may overlap `set`.
  [[nodiscard]] std::vector<const Term*> overlapping(const Set& set) const;

 private:
  [[nodiscard]] const PathIndex& index() const;

  std::vector<Term> terms_;
  mutable std::optional<Set> all_;
  mutable std::optional<PathIndex> index_;
};

/// The axes whose allow rules grant `axis`: `write` implies `read`.
std::vector<Axis> granting_axes(Axis axis);
/// The axes whose deny rules take `axis` away: what cannot be read cannot be written, run or reached.
std::vector<Axis> denying_axes(Axis axis);

class EffectivePolicy {
 public:
  EffectivePolicy(std::shared_ptr<const BoundPolicy> bound, std::size_t mode);

  [[nodiscard]] const BoundPolicy& bound() const { return *bound_; }
  [[nodiscard]] const std::shared_ptr<const BoundPolicy>& shared_bound() const { return bound_; }
  [[nodiscard]] const Policy& policy() const { return bound_->policy(); }
  [[nodiscard]] Os os() const { return bound_->os(); }
  [[nodiscard]] std::size_t mode_index() const { return mode_; }
  [[nodiscard]] const Mode& mode() const { return policy().modes[mode_]; }
  [[nodiscard]] bool in_scope(const Scope& scope) const { return scope.has(os(), mode_); }
  /// False where the mode is unconfined, and for `service` on a system that has none.
  [[nodiscard]] bool confines(Axis axis) const;

  /// The same mode and values, in Layout::kNested.
  [[nodiscard]] EffectivePolicy nested() const;

  /// The terms of the rules that name `axis`.
  [[nodiscard]] const Terms& allows(Axis axis) const { return rules(axis, true); }
  [[nodiscard]] const Terms& denies(Axis axis) const { return rules(axis, false); }
  /// Every `secret` less every `expose`.
  [[nodiscard]] const Terms& secrets(Domain domain) const;

  [[nodiscard]] Set exposed(Domain domain) const;

  /// Everything that the program may do on `axis`.
  [[nodiscard]] const Set& allowed(Axis axis) const;
  /// Everything that deny rules take away from `axis`.
  [[nodiscard]] Set denied(Axis axis) const;
  [[nodiscard]] Set everything(Axis axis) const { return bound_->everything(domain_of(axis)); }
  [[nodiscard]] std::string spell(Axis axis, std::string_view subject) const {
    return bound_->spell(domain_of(axis), subject);
  }

  /// The allow that grants `subject` and the deny that takes it away; null if there is none.
  [[nodiscard]] const Term* granting(Axis axis, std::string_view subject) const;
  [[nodiscard]] const Term* denying(Axis axis, std::string_view subject) const;
  /// The deny, or the allow with an exception, that keeps `subject` from being allowed; null if simply
  /// nothing allows it.
  [[nodiscard]] const Term* restricting(Axis axis, std::string_view subject) const;

  /// What a statement's items cover here; nothing if it is out of scope.
  [[nodiscard]] std::vector<Term> terms_of(const Rule& rule) const;
  [[nodiscard]] Set covered_by(const Rule& rule) const { return Terms(terms_of(rule)).all(); }
  [[nodiscard]] Set covered_by(const Item& item, Domain domain) const;
  [[nodiscard]] Set excepted_by(const Rule& rule) const;

  /// For the file-system view, which knows more paths that a rule covers.
  void replace_rules(Axis axis, bool allows, std::vector<Term> terms);
  void replace_terms(const Rule& rule, std::vector<Term> terms) { replaced_[&rule] = std::move(terms); }
  void replace_secret_paths(std::vector<Term> terms) { secrets_[0] = Terms(std::move(terms)); }

 private:
  [[nodiscard]] const Terms& rules(Axis axis, bool allows) const;
  [[nodiscard]] std::vector<Set> patterns_of(const Item& item, Domain domain) const;
  [[nodiscard]] std::vector<Term> terms_of(const Rule& rule, const Set& also_except) const;

  std::shared_ptr<const BoundPolicy> bound_;
  std::size_t mode_;
  std::map<const Rule*, std::vector<Term>> replaced_;
  /// All filled on first use.
  mutable std::array<std::optional<Terms>, 2 * kAxes.size()> rules_;
  mutable std::array<std::optional<Terms>, 4> secrets_;
  mutable std::array<std::optional<Set>, kAxes.size()> allowed_;
};

}  // namespace dshc
