// Represents what a profile's allow rules match as conditions and exclusions, as the profile writes them.
// Turning an exclusion into an exception of each item that it limits can take thousands of rules, so an
// exclusion that limits every item becomes a deny rule instead.
#pragma once

#include "compiler/import/sbpl/clauses.hpp"

namespace dshc::sbpl {

/// The subjects that are in each of `conditions`, of which there is at least one, and not in `exclusions`.
struct Grant {
  std::vector<Clauses> conditions{};
  Clauses exclusions{};
};

/// A union of grants.
using Grants = std::vector<Grant>;

Set set_of(const Grants& grants);
/// Throws BadDocument as intersection() and difference() do.
Clauses clauses_of(const Grants& grants);

/// `grants` without each that repeats another with the same or more exclusions.
Grants without_repeats(Grants grants);

/// The exclusions in `grants` that could be a deny: each grant, there and in `others`, has that exclusion or
/// cannot overlap it.
Clauses shared_exclusions(const Grants& grants, const Grants& others);
void drop_exclusions(Grants& grants, const Clauses& exclusions);

/// Drops the last of a grant's several conditions if it is the only condition of one of `implied`.
void drop_implied_conditions(Grants& grants, const Grants& implied);

}  // namespace dshc::sbpl
