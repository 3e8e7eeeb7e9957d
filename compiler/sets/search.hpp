// The search for a path that some patterns cover and others do not. The solver (solver.hpp) reduces every
// question about sets to searches of this kind.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "compiler/sets/budget.hpp"
#include "compiler/sets/pattern.hpp"

namespace dshc {

/// The most automaton states that one search may create.
inline constexpr std::size_t kStatesPerSearch = 100'000;

/// A search and the solver count their work in units, each of which is this many steps of a WorkBudget.
inline constexpr std::size_t kStepsPerUnit = 100;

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
