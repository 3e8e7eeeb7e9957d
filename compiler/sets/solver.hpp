// Decides whether a set is empty, and with that whether sets overlap or contain one another. Each function
// either proves that a set is empty, finds a subject in it (a witness), or throws OutOfBudget.
#pragma once

#include <optional>
#include <string>

#include "compiler/sets/search.hpp"
#include "compiler/sets/set.hpp"

namespace dshc {

/// The budget of one call of find_witness(), which all of the call's searches share.
inline constexpr std::size_t kUnitsPerQuestion = 5'000'000;

/// Returns a subject in `set`, or nullopt if the set is proved empty. The subject is the shortest for the
/// combination of patterns in which it was found, but not always the shortest in the whole set. It is checked
/// with Set::contains before it is returned.
std::optional<std::string> find_witness(const Set& set);

inline bool is_empty(const Set& set) { return !find_witness(set); }
inline bool is_subset(const Set& part, const Set& whole) { return is_empty(part - whole); }
inline bool overlap(const Set& a, const Set& b) { return !is_empty(a & b); }

}  // namespace dshc
