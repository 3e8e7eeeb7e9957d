// Finds the modules of the standard library that are for the program whose needs have been seen.
#pragma once

#include "driver/learning/needs.hpp"
#include "driver/policies/places.hpp"

namespace dshc::driver {

/// Those of `modules` that meet some of `needs`, the one that meets most first. A rule that starts with a
/// wildcard, such as one for `/etc/*-release`, does not count, since it is not specific to the module's
/// program.
std::vector<const KnownModule*> fitting_modules(const KnownModules& modules, const std::vector<Need>& needs,
                                                const Places& places);

}  // namespace dshc::driver
