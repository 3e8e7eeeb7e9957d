// The search for a path that some patterns cover and others do not. The solver (solver.hpp) reduces every
// question about sets to searches of this kind.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "compiler/sets/pattern.hpp"
#include "grammar/support/error.hpp"

namespace dshc {

/// Thrown when a search or the solver reaches its work limit, so that the answer is unknown. This is an
/// exception rather than a return value so that no caller can mistake it for a proof that a set is empty.
class OutOfBudget : public Error {
 public:
  /// `culprit` is the origin of the most complex pattern involved. Its `source` is null if none of the
  /// patterns comes from a file.
  explicit OutOfBudget(Span culprit) : Error("an analysis ran out of budget"), culprit_(culprit) {}
  [[nodiscard]] const Span& culprit() const { return culprit_; }

 private:
  Span culprit_;
};

/// The most automaton states that one search may create. Budgets count work rather than time, so that the
/// result is the same on every machine.
inline constexpr std::size_t kStatesPerSearch = 100'000;

using Patterns = std::vector<const Pattern*>;

/// Returns the shortest canonical path that every pattern of `in` covers and no pattern of `out` covers, or
/// nullopt if there is no such path. The path is folded. `in` must not be empty.
///
/// Subtracts the work done from `budget`. Throws OutOfBudget if `budget` runs out, or if the search needs
/// more than kStatesPerSearch states.
std::optional<std::string> shortest_path(const Patterns& in, const Patterns& out, std::size_t& budget);

/// Makes the exception for a question about these patterns that ran out of budget. It blames the most complex
/// pattern, and prefers the user's patterns to those of the standard library.
OutOfBudget out_of_budget(const Patterns& in, const Patterns& out);

}  // namespace dshc
