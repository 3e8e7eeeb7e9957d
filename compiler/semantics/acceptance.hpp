// Which `accept` statements apply to a warning or a gap.
#pragma once

#include "compiler/semantics/effective_policy.hpp"

namespace dshc {

/// The acceptances of one code that hold in one effective policy.
class Accepted {
 public:
  /// One with `on` holds only if there are `targets` and it names them all.
  Accepted(const EffectivePolicy& effective, Code code, const TargetIds& targets);

  [[nodiscard]] bool none() const { return acceptances_.empty(); }
  /// Whether one of the acceptances has no `for`, and so covers every subject.
  [[nodiscard]] bool is_unlimited() const { return unlimited_; }
  /// The part of `subjects`, which are of `axis`, that none of them covers.
  [[nodiscard]] Set remainder(const Set& subjects, Axis axis) const;
  /// Those that cover some of `subjects`.
  [[nodiscard]] std::vector<const Acceptance*> touching(const Set& subjects, Axis axis) const;

 private:
  std::vector<std::pair<const Acceptance*, Set>> acceptances_;

  bool unlimited_ = false;
};

}  // namespace dshc
