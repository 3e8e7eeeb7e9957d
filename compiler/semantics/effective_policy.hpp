// Works out what one mode of a bound policy allows on each axis. This is the only place that applies the
// precedence of rules: a deny beats every allow, and `write` implies `read`. docs/language.md gives the
// formulas under "Axes".
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "compiler/semantics/bound_policy.hpp"
#include "compiler/sets/path_index.hpp"

namespace dshc {

/// One pattern of a rule, minus the rule's exceptions. A rule covers the union of its terms.
struct Term {
  const Rule* rule;
  const Item* item;
  /// The pattern, as a set of the kind Set::Kind::kPattern.
  Set head;
  /// The union of the rule's exceptions. For a secret, this includes whatever is exposed.
  Set except;
  /// The subjects that the term covers: `head - except`.
  Set set;

  Term(const Rule& of, const Item& from, Set pattern, Set less)
      : rule(&of), item(&from), head(std::move(pattern)), except(std::move(less)), set(head - except) {}
};

/// A list of terms, in the policy's order, that can be searched by subject. The union of the terms and the
/// index for searching are both built on first use.
class Terms {
 public:
  Terms() = default;
  explicit Terms(std::vector<Term> terms) : terms_(std::move(terms)) {}

  [[nodiscard]] auto begin() const { return terms_.begin(); }
  [[nodiscard]] auto end() const { return terms_.end(); }
  [[nodiscard]] bool empty() const { return terms_.empty(); }
  /// The union of what the terms cover.
  [[nodiscard]] const Set& all() const;
  /// Returns the terms whose head matches `subject`, in order, including those that except the subject.
  [[nodiscard]] std::vector<const Term*> matching(std::string_view subject) const;
  /// Returns the first term whose head matches `subject` and whose exceptions do not, or null.
  [[nodiscard]] const Term* first_containing(std::string_view subject) const;
  /// Returns the terms that may overlap `set`. This compares only Set::base(), so the result has every term
  /// that does overlap, and possibly others.
  [[nodiscard]] std::vector<const Term*> overlapping(const Set& set) const;

 private:
  [[nodiscard]] const PathIndex& index() const;

  std::vector<Term> terms_;
  mutable std::optional<Set> all_;
  mutable std::optional<PathIndex> index_;
};

/// Returns the axes whose allow rules grant `axis`. These are `axis` itself and, for `read`, also `write`.
std::vector<Axis> granting_axes(Axis axis);
/// Returns the axes whose deny rules apply to `axis`. These are `axis` itself and, for the other path axes,
/// also `read`: a path that is denied for reading cannot be written, executed or connected to either.
std::vector<Axis> denying_axes(Axis axis);

/// The rules of a bound policy that are in scope in one mode, as terms and sets. Results are computed on
/// first use and cached.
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
  /// Whether the policy restricts `axis` at all. An unconfined mode restricts only `env`, and `service` is
  /// restricted only on macOS.
  [[nodiscard]] bool confines(Axis axis) const;

  /// Returns the effective policy for the same system, mode and values in another layout. Terms that were
  /// replaced in this object are not carried over.
  [[nodiscard]] EffectivePolicy in_layout(Layout layout) const;
  [[nodiscard]] EffectivePolicy nested() const { return in_layout(Layout::kNested); }
  /// Returns what `ceiling` allows for the same system, values and layout: in its mode of the same name, or
  /// else in its default mode.
  [[nodiscard]] EffectivePolicy limit_of(const Ceiling& ceiling) const;

  /// The terms of the allow rules, and of the deny rules, that name `axis` itself. Rules that affect `axis`
  /// by implication, as `allow write` affects `read`, are not included.
  [[nodiscard]] const Terms& allows(Axis axis) const { return rules(axis, true); }
  [[nodiscard]] const Terms& denies(Axis axis) const { return rules(axis, false); }
  /// The terms of the `secret` statements, with everything that is exposed added to their exceptions, and the
  /// places from which `credential` statements take their keys.
  [[nodiscard]] const Terms& secrets(Domain domain) const;

  /// Everything in `domain` that `expose` statements cover.
  [[nodiscard]] Set exposed(Domain domain) const;

  /// Everything that the program may do on `axis`.
  [[nodiscard]] const Set& allowed(Axis axis) const;
  /// Everything that deny rules take away from `axis`.
  [[nodiscard]] Set denied(Axis axis) const;
  [[nodiscard]] Set everything(Axis axis) const { return bound_->everything(domain_of(axis)); }
  [[nodiscard]] std::string spell(Axis axis, std::string_view subject) const {
    return bound_->spell(domain_of(axis), subject);
  }

  /// granting() returns the first allow term that covers `subject`, and denying() the first deny term. Both
  /// also look at the axes that imply `axis`, and return null if there is no such term.
  [[nodiscard]] const Term* granting(Axis axis, std::string_view subject) const;
  [[nodiscard]] const Term* denying(Axis axis, std::string_view subject) const;
  /// Returns the term that keeps `subject` from being allowed: a deny that covers it, or an allow that
  /// excepts it. Returns null if the subject is allowed, and also if it is denied only because no
  /// rule matches it.
  [[nodiscard]] const Term* restricting(Axis axis, std::string_view subject) const;

  /// Returns the terms of a statement, or an empty list if the statement is out of scope for this
  /// system and mode.
  [[nodiscard]] std::vector<Term> terms_of(const Rule& rule) const;
  [[nodiscard]] Set covered_by(const Rule& rule) const { return Terms(terms_of(rule)).all(); }
  [[nodiscard]] Set covered_by(const Item& item, Domain domain) const;
  [[nodiscard]] Set excepted_by(const Rule& rule) const;

  /// These functions replace the terms that were computed from the policy's text. The view of the file system
  /// uses them to add the paths that a rule covers through symbolic links. `run` and some targets also use
  /// replace_rules() to adjust the rules that they enforce.
  void replace_rules(Axis axis, bool allows, std::vector<Term> terms);
  void replace_terms(const Rule& rule, std::vector<Term> terms) { replaced_[&rule] = std::move(terms); }
  void replace_secret_paths(std::vector<Term> terms) { secrets_[0] = Terms(std::move(terms)); }

 private:
  [[nodiscard]] const Terms& rules(Axis axis, bool allows) const;
  [[nodiscard]] std::vector<Set> patterns_of(const Item& item, Domain domain) const;
  [[nodiscard]] std::vector<Term> terms_of(const Rule& rule, const Set& also_except) const;

  std::shared_ptr<const BoundPolicy> bound_;
  std::size_t mode_;
  /// The terms that replace_terms() has set, which terms_of() returns instead of computing them.
  std::map<const Rule*, std::vector<Term>> replaced_;
  /// Caches, filled on first use. `rules_` is indexed by axis and by allow or deny, `secrets_` by Domain, and
  /// `allowed_` by Axis.
  mutable std::array<std::optional<Terms>, 2 * kAxes.size()> rules_;
  mutable std::array<std::optional<Terms>, 4> secrets_;
  mutable std::array<std::optional<Set>, kAxes.size()> allowed_;
};

}  // namespace dshc
