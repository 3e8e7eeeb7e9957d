// Sets as SBPL filters. The translation keeps an expression's shape and drops none of its exclusions, so a
// profile is right wherever its parameters later turn out to be.
#pragma once

#include <unordered_set>

#include "compiler/semantics/effective_policy.hpp"
#include "targets/seatbelt/form.hpp"

namespace dshc::seatbelt {

class Filters {
 public:
  /// Views of patterns, which must outlive it.
  using Visited = std::unordered_set<std::string_view>;

  explicit Filters(const BoundPolicy& bound) : bound_(bound) {}

  Form paths(const Set& set);
  static Form services(const Set& set);
  /// A single pattern; an `excluding` one errs towards matching more.
  Form path(const Pattern& pattern, bool excluding);
  /// The directories that the pattern's matches lie in by name, up to the root. Those above a path in
  /// `visited`, which grows, are left out.
  std::vector<Form> parents(const Pattern& pattern, Visited& visited);

  /// The parameters that the filters made so far refer to.
  [[nodiscard]] const std::set<std::string>& parameters() const { return parameters_; }

 private:
  Form spelled(const Pattern& pattern, bool excluding);

  const BoundPolicy& bound_;
  std::set<std::string> parameters_;
};

}  // namespace dshc::seatbelt
