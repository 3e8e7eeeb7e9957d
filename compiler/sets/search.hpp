// The one primitive of the checker.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "compiler/sets/pattern.hpp"
#include "grammar/support/error.hpp"

namespace dshc {

/// The answer "unknown". It is thrown, so that no caller can take it for "proved".
class OutOfBudget : public Error {
 public:
  /// `culprit` is the most intricate pattern involved; it may have no source.
  explicit OutOfBudget(Span culprit) : Error("an analysis ran out of budget"), culprit_(culprit) {}
  [[nodiscard]] const Span& culprit() const { return culprit_; }

 private:
  Span culprit_;
};

/// Budgets count states, not seconds, so that a verdict is the same on every machine.
inline constexpr std::size_t kStatesPerSearch = 100'000;

using Patterns = std::vector<const Pattern*>;

/// The shortest canonical path, folded, that all of `in` cover and none of `out`. Takes the work done
/// off `budget`, and throws OutOfBudget when that or kStatesPerSearch is spent.
std::optional<std::string> shortest_path(const Patterns& in, const Patterns& out, std::size_t& budget);

/// The exception for a question about these patterns.
OutOfBudget out_of_budget(const Patterns& in, const Patterns& out);

}  // namespace dshc
