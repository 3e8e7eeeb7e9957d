// Translates sets of paths and Mach service names into filters in SBPL, Seatbelt's profile language.
//
// The translation follows the structure of the set expression and keeps every exclusion, even one that seems
// to have no effect. The profile therefore stays correct whatever values its parameters get at launch.
#pragma once

#include <unordered_set>

#include "compiler/semantics/effective_policy.hpp"
#include "targets/seatbelt/form.hpp"

namespace dshc::seatbelt {

/// Builds the filters of one profile, and keeps track of the parameters that they use.
class Filters {
 public:
  /// The paths that parents() has already handled. The strings point into patterns, which must
  /// outlive the set.
  using Visited = std::unordered_set<std::string_view>;

  explicit Filters(const BoundPolicy& bound) : bound_(bound) {}

  Form paths(const Set& set);
  static Form services(const Set& set);
  /// The filter for a single pattern. Set `excluding` if the filter takes access away: where the translation
  /// cannot be exact, it then matches too much rather than too little.
  Form path(const Pattern& pattern, bool excluding);
  /// Filters for the directories above the pattern's matches, up to the root, except those that only `**`
  /// matches. Paths are added to `visited` as they are handled, so later calls do not repeat their ancestors.
  std::vector<Form> parents(const Pattern& pattern, Visited& visited);

  /// The parameters that the filters made so far refer to.
  [[nodiscard]] const std::set<std::string>& parameters() const { return parameters_; }

 private:
  /// The filter for the pattern exactly as written, without the second spelling that path() adds for /home.
  Form spelled(const Pattern& pattern, bool excluding);

  const BoundPolicy& bound_;
  std::set<std::string> parameters_;
};

}  // namespace dshc::seatbelt
