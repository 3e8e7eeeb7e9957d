// Translates the filters of a Seatbelt rule into the subjects that they match.
#pragma once

#include "compiler/import/sbpl/globs.hpp"
#include "compiler/import/sbpl/grants.hpp"
#include "compiler/import/sbpl/profile.hpp"

namespace dshc::sbpl {

/// Translates the filters of one rule for one axis. If no policy can express what a filter matches, the
/// result is approximated in the direction of the draft's bound, and a doubt is recorded in the draft.
class Matcher {
 public:
  Matcher(import::Draft& draft, const Rule& rule, Axis axis)
      : draft_(draft),
        rule_(rule),
        axis_(axis),
        domain_(domain_of(axis)),
        is_wide_(rule.allows == (draft.bound() == import::Bound::kUpper)) {}

  /// A grant for each of the rule's alternatives, whether the rule allows or denies.
  [[nodiscard]] Grants grants() const;

 private:
  /// Whether what matches is allowed, and not denied or excluded.
  [[nodiscard]] bool allows() const { return is_wide_ == (draft_.bound() == import::Bound::kUpper); }
  [[nodiscard]] Clauses everything(const Span& span) const;
  /// Records a doubt: `filter` is only approximated, for the reason `what`.
  void doubt(const Filter& filter, const std::string& what) const;
  /// Records a doubt as doubt() does, and returns everything if `is_wide_` is set, and otherwise nothing.
  [[nodiscard]] Clauses unknown(const Filter& filter, const std::string& what) const;
  /// Narrows `grant` to what `filter` matches.
  void narrow(Grant& grant, const Filter& filter) const;
  [[nodiscard]] Clauses any_of(const std::vector<Filter>& filters) const;
  [[nodiscard]] Clauses matched_by(const Filter& filter) const;
  [[nodiscard]] Grant grant_of(const Filter& filter) const;
  [[nodiscard]] Clauses endpoints(const Filter& filter) const;
  [[nodiscard]] std::vector<Glob> globs(const Filter& filter, const std::string& argument) const;
  [[nodiscard]] Clauses services(const Filter& filter) const;
  [[nodiscard]] Clauses paths(const Filter& filter) const;
  [[nodiscard]] Clauses easy_to_subtract(const Filter& filter, Clauses clauses) const;

  import::Draft& draft_;
  const Rule& rule_;
  Axis axis_;
  Domain domain_;
  /// Whether to match too much where in doubt, and not too little.
  bool is_wide_;
};

}  // namespace dshc::sbpl
