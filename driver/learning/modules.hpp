// Finds the modules of the standard library that are for the program whose needs have been seen.
#pragma once

#include "driver/learning/needs.hpp"
#include "driver/policies/places.hpp"

namespace dshc::driver {

/// Those of `modules` that meet some of `needs`, the one that meets most first. A rule that names no program,
/// as one for `/etc/*-release` does not, is no sign of its module.
std::vector<const KnownModule*> fitting_modules(const KnownModules& modules, const std::vector<Need>& needs,
                                                const Places& places);

/// The directories of programs in which a module of `effective` allows some writing, each with that module's
/// name. Whatever else lies there is left out on purpose, since the host may run it.
std::map<std::string, std::string, TreeOrder> kept_by_modules(const EffectivePolicy& effective,
                                                              const Places& places);

}  // namespace dshc::driver
