// Works out which `accept` statements apply to a warning or a gap, and which of its subjects they cover.
#pragma once

#include "compiler/semantics/effective_policy.hpp"

namespace dshc {

/// The `accept` statements that name one code and are in scope for the system and mode of
/// an effective policy.
class Accepted {
 public:
  /// Collects the acceptances of `code`. An acceptance with an `on` clause is included only if `targets` is
  /// not empty and the clause names every one of them.
  Accepted(const EffectivePolicy& effective, Code code, const TargetIds& targets);

  [[nodiscard]] bool none() const { return acceptances_.empty(); }
  /// Whether one of the acceptances has no `for`, and so covers every subject.
  [[nodiscard]] bool is_unlimited() const { return unlimited_; }
  /// Returns the part of `subjects` that no acceptance covers. `axis` is the axis that the
  /// subjects belong to.
  [[nodiscard]] Set remainder(const Set& subjects, Axis axis) const;
  /// Returns the paths that the acceptances cover.
  [[nodiscard]] Set paths() const;
  /// Returns the acceptances that cover at least one of `subjects`, and every acceptance that has no `for`.
  [[nodiscard]] std::vector<const Acceptance*> touching(const Set& subjects, Axis axis) const;

 private:
  /// Each acceptance, with the set that the items of its `for` clause cover.
  std::vector<std::pair<const Acceptance*, Set>> acceptances_;

  bool unlimited_ = false;
};

}  // namespace dshc
